"""Positions, which are both players' weights at one moment: storing, updating and counting them."""
