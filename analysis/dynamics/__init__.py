"""The mean field of Roth-Erev learning: its equations, rest points and paths."""
