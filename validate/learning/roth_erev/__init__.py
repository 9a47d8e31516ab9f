"""The tuned simulators of Roth-Erev learning in the Lewis game, one for each kind of discount."""
