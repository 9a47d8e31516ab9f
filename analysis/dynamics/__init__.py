"""The mean field of Roth-Erev learning: the differential equation of its expected change.

`field` is what users call. `drift` states the equation once. From it, `equations`, `rest` and
`eigenvalues` make formulas, and `paths`, `basins` and `portrait` make numbers, through
`integration`.
"""
