"""Signaling games, the players' strategies, and the success rate of a pair of strategies."""
