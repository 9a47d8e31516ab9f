"""Recorded games, and the probability that a rule gave to each choice in them.

To *replay* a rule is to update its weights with the recorded choices and payoffs, without drawing
anything at random. The checks and the fit both start from here.
"""
