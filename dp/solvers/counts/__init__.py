"""The solver for the two built-in models, whose states are four counts and a timer.

docs/theory/solver.md gives the Bellman equation, the order of work and the words used here. Read
`bellman` first, and then `job`, which runs it.
"""
