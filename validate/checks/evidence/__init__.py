"""The tests that decide whether a history of games agrees with a rule.

Each test gives an e-value, which `e_values` defines. The tests are in `patterns`, `independence`,
`rivals` and `exact_law`, and `combined` turns their e-values into one p-value.
"""
