"""Statistical tests of a user's learner, log or sample against an exact model.

The ways in are `learners`, `logs` and `samples`, and each returns a `verdict`. The first two make a
history of games, by playing it in `runner` or by reading it, and pass it to `histories`. That
gathers the `evidence` against the rule and, if the rule fails, asks for a `diagnosis`.
docs/theory/checks.md explains the statistics.
"""
