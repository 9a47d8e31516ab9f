"""Time-stamped recordings: who spoke when, cut into steps and tested for contingency.

`annotations` and `tables` read files as tracks, `speakers` chooses among the tracks, `steps` cuts
them into steps, and `shifts` tests the result.
"""
