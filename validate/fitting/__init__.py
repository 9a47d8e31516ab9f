"""Estimating a rule's parameters from recorded games, by maximum likelihood.

`likelihood` computes the function, `surface` finds its maximum and the intervals around it, and
`roth_erev` puts the two together into the `RuleFit` of `results`.
"""
