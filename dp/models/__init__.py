"""The decision problems: what can be done, what is then observed, and what it earns."""
