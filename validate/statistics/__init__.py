"""Estimates from simulated runs, and their comparison with exact values."""
