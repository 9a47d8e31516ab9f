"""Finding out why a learner failed its check. This has no effect on the outcome.

`known_faults` scores each fault on a list, `other_rules` asks whether another kind of learning
would do as well, and `likely_fault` decides how much the report may claim.
"""
