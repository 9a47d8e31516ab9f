"""What Roth-Erev learners achieve on average, computed exactly and not by simulation.

A *position* is both players' weights at one moment, and the *law* is the probability of each
position. `expectation` chooses between two ways to find the law. `layers` carries it forward one
round at a time, at any discount. `chain` solves the finite Markov chain of discount 0, for any
number of rounds. Both build on `positions`, and both keep to `limits`.
"""
