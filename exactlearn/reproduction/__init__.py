"""The tables, figures and claims of both papers, set beside our own results.

Each is a *part*: a function in `infomax` or `signaling` that takes a `study.Study` and returns a
`findings.Exhibit`. `parts` lists them, `folder` runs them, and `report` lays out the page.
"""
