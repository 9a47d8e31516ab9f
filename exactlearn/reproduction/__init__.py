"""The tables, figures and claims of both papers, set beside our own results."""
