"""Scoring a policy exactly, by carrying the probability of every state forward."""
