"""Signaling games, the players' strategies in them, and the success rate of a pair of strategies.
"""
