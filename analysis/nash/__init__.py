"""The Nash equilibria of signaling games."""
