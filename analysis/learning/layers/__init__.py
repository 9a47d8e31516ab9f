"""The exact law at any discount, carried forward one round at a time.

`costs` plans the job or finds it too large, `forward` runs it, and `accumulators` adds up the
curves.
"""
