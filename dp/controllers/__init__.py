"""Optimal policies: asking them, running them through a window, drawing and saving them."""
