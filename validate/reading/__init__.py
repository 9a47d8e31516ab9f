"""Finding the runs, rounds and labels in logs and recordings, whatever their layout.

Start with `game_log.py` or `recordings.py`. Each takes a `Log` through the other files' steps.
"""
