"""Running a function over a grid of parameters."""
