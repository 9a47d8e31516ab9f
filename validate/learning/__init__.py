"""The simulator of Roth-Erev learning."""
