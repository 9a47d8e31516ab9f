"""The `exactlearn` command, which reads options, calls the other packages and shows the results.

It holds no mathematics. `cli` is the entry point, and `commands` has a module for each command.
"""
