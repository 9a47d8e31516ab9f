"""The one reader of table files, as people save them.

`reader.read_table` gives a table's columns by their headings, and `matrices.read_matrix` gives a
matrix with its labels. Both take their cells from `formats`.
"""
