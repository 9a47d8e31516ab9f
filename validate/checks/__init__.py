"""Tests of learners, logs and samples, with a known rate of false alarms."""
