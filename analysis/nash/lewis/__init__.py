"""Listing every equilibrium of a Lewis game, in which both players win if the action is the state.

A family of equilibria is fixed by its `links`, which fall into connected `blocks`. `enumeration`
builds all links from small parts: first `cores`, from these `components`, and from these
`patterns`. Each pattern that exists becomes one of the `families`, whose formulas come from
`members` and, with a symbolic prior, `conditions`. Pure equilibria have a simpler structure, which
`pure` and `pure_counts` use. The proofs are in docs/theory/equilibria.md.
"""
