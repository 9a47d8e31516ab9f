"""The Nash equilibria of signaling games.

`classification` tests one pair of strategies, from the best replies in `replies` and
`symbolic_replies`. `lewis` lists all equilibria of a Lewis game, and `nearest` finds those that a
learner ended near. `drawing` and `typesetting` show them.
"""
