"""The exact law of Roth-Erev learners: round by round, and as a finite chain at discount 0."""
