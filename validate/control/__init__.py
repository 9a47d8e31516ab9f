"""Simulators and checks for the models of `dp`."""
