"""Exact numbers, formulas and inequalities, which every other folder computes with.

Nothing here knows about games. `entries` reads a user's number or formula, with `parsing` and
`rounding`. `cones` and `regions` decide linear inequalities exactly. `printing`, `long_numbers` and
`long_results` write results out.
"""
