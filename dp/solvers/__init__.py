"""Finding optimal values and decisions. `values` chooses the solver for a model."""
