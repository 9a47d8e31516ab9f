"""The finite-horizon Bellman recursion on counts, for any `dp.Model`.

docs/theory/solver.md explains the order of work and the scaling.
"""
