"""The limit on the work of exact learning, so that a hopeless job is refused before it starts.

Work is counted in *operations*. One is a multiplication and an addition of floats, and every dearer
task has a fixed price in them. The count depends on the job alone, so the same jobs fit on every
machine that has the memory.
"""

MOST_OPERATIONS = 4.3e11

# What a refusal suggests instead.
ALTERNATIVES = (
    "simulate it (validate.simulate_learning, exactlearn simulate) or follow its drift "
    "(analysis.mean_field, exactlearn mean-field)"
)
