"""Learning at discount 0, where the positions form a finite Markov chain that ends at a convention.

A *convention* is a position with success rate 1. `transitions` lists the chain, if `costs` allows.
`float_law` and `exact_law` give its law after any number of rounds, and `convention` the time to a
convention. `elimination` and `krylov` serve chains that are too slow to step through.
"""
