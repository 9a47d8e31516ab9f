"""The text of an exported C header: a table of decisions, and the few functions that use it."""

import math
from string import Template

import numpy as np

from dp.models.model import Model

_BYTES_A_LINE = 24

_HEADER = Template("""\
/* A policy for ${model}, written by exactlearn. It needs C99 or C++, and no library.
 *
 *     ${name}_state state;
 *     ${name}_start(&state);
 *     int action = ${name}_act(&state);    0: ${zero}; 1: ${one}; 2: toss a coin; -1: past the end
 *     ${name}_observe(&state, action, heard);    the action taken, and 1 for a success or sound
 */
#ifndef ${NAME}_H
#define ${NAME}_H

#define ${NAME}_STEPS ${steps}    /* the steps that have a table of their own */
#define ${NAME}_WINDOW ${is_window}   /* if 1, the last table serves all later steps */
#define ${NAME}_TIMERS ${timers}
#define ${NAME}_BITS ${bits}     /* for each decision */

typedef struct {
    unsigned long counts[5];  /* s_a, f_a, s_b, f_b and silent steps, since the start */
    int seen[5];              /* the same within the window */
    unsigned char recent[${NAME}_STEPS];  /* which of those each recent step added to */
    int step, oldest, timer;  /* the step stops at the last table; the timer is z - 1 */
    double odds;              /* of an agent, times 2^(-64 scale) */
    long scale;
} ${name}_state;

/* By timer and action: whether it is allowed, the next timer, and what the step observes: a bit on
 * a (0), a bit on b (1) or nothing (2). */
static const unsigned char ${name}_moves[${NAME}_TIMERS][2][3] = ${moves};

/* Ordered by step, s_a, f_a, s_b, f_b and timer, from the lowest bit of each byte. */
static const unsigned char ${name}_table[] = {
${table}
};

/* The number of ways to share at most `bits` among `counts` counts. */
static inline unsigned long long ${name}_ways(int bits, int counts) {
    unsigned long long ways = 1;
    for (int i = 1; i <= counts; i++) ways = ways * (unsigned long long)(bits + i) / (unsigned)i;
    return ways;
}

static inline void ${name}_start(${name}_state *state) {
    for (int i = 0; i < 5; i++) {
        state->counts[i] = 0;
        state->seen[i] = 0;
    }
    state->step = state->oldest = 0;
    state->timer = ${NAME}_TIMERS - 1;
    state->odds = ${odds};
    state->scale = ${scale};
}

static inline int ${name}_act(const ${name}_state *state) {
    int left = state->step;
    if (left >= ${NAME}_STEPS) return -1;
    unsigned long long place = ${name}_ways(left - 1, 5);
    for (int i = 0; i < 4; i++) {
        place += ${name}_ways(left, 4 - i) - ${name}_ways(left - state->seen[i], 4 - i);
        left -= state->seen[i];
    }
    place = (place * ${NAME}_TIMERS + (unsigned)state->timer) * ${NAME}_BITS;
    return (${name}_table[place / 8] >> (place % 8)) & ((1 << ${NAME}_BITS) - 1);
}

/* Returns 0, or -1 for an action that is not allowed, which changes nothing. */
static inline int ${name}_observe(${name}_state *state, int action, int heard) {
    if (action < 0 || action > 1 || !${name}_moves[state->timer][action][0]) return -1;
    const unsigned char *move = ${name}_moves[state->timer][action];
    int kind = move[2], miss = !heard, event = kind == 2 ? 4 : 2 * kind + miss;
${update_odds}\
    state->counts[event]++;
    state->timer = move[1];
    if (state->step >= ${NAME}_STEPS) return 0;
    state->seen[event]++;
    state->recent[(state->oldest + state->step) % ${NAME}_STEPS] = (unsigned char)event;
    if (${NAME}_WINDOW && state->step == ${NAME}_STEPS - 1) {
        state->seen[state->recent[state->oldest]]--;
        state->oldest = (state->oldest + 1) % ${NAME}_STEPS;
    } else {
        state->step++;
    }
    return 0;
}
${posterior}
#endif
""")

_UPDATE_ODDS = Template("""\
    if (kind < 2) {  /* Bayes' rule: the bit's probability with an agent, over that without */
        static const double prior[2][2] = ${priors};
        const unsigned long *n = state->counts;
        double own = (double)n[2 * kind] + (double)n[2 * kind + 1];
        double all = (double)n[0] + (double)n[1] + (double)n[2] + (double)n[3];
        double alike = (double)n[miss] + (double)n[2 + miss];
        double same = (double)n[event];
        state->odds *= (prior[kind][miss] + same) / (prior[kind][0] + prior[kind][1] + own);
        state->odds /= (prior[1][miss] + alike) / (prior[1][0] + prior[1][1] + all);
        /* Rescaling keeps the odds of a long run from overflowing. */
        const double wide = 4294967296.0;
        for (; state->odds > wide; state->scale++) state->odds /= wide * wide;
        for (; state->odds < 1 / wide; state->scale--) state->odds *= wide * wide;
    }
""")

_POSTERIOR = Template("""
/* The probability that an agent is present, given all steps so far. It is within 1e-28 of 0 or 1
 * wherever it is rounded to them. */
static inline double ${name}_posterior(const ${name}_state *state) {
    double odds = state->odds;
    if (state->scale > 1 || state->scale < -1) return state->scale > 0;
    if (state->scale > 0) odds *= 18446744073709551616.0;
    if (state->scale < 0) odds /= 18446744073709551616.0;
    return odds / (1 + odds);
}
""")


def c_header(name: str, model: Model, table: np.ndarray, steps: int, events: int | None) -> str:
    """`table` has the decisions of all steps in order, and `name` begins every name in C."""
    bits = 2 if table.max() > 1 else 1
    digits = table.reshape(-1, 1) >> np.arange(bits, dtype=np.uint8) & 1
    packed = np.packbits(digits, bitorder="little").tolist()
    lines = (packed[at : at + _BYTES_A_LINE] for at in range(0, len(packed), _BYTES_A_LINE))
    moves = model.move_table.copy()
    moves[:, 0, 0] = 1  # the first column says whether action 1 is allowed; action 0 always is
    zero, one = (action.name.lower() for action in model.action_type)
    beliefs = {"update_odds": "", "posterior": "", "odds": "1", "scale": "0"}
    if hasattr(model, "log_odds"):
        scale = round((power := model.log_odds(0, 0, 0, 0) / math.log(2)) / 64)
        priors = [list(prior) for prior in model.float_priors]  # type: ignore[attr-defined]
        beliefs = {
            "update_odds": _UPDATE_ODDS.substitute(priors=_braced(priors)),
            "posterior": _POSTERIOR.substitute(name=name),
            "odds": repr(2 ** (power - 64 * scale)),
            "scale": str(max(min(scale, 2**30), -(2**30))),  # certainty must fit a long
        }
    return _HEADER.substitute(
        beliefs,
        name=name,
        NAME=name.upper(),
        model=repr(model),
        zero=zero,
        one=one,
        steps=steps,
        is_window=int(events is not None),
        timers=len(model.moves),
        bits=bits,
        moves=_braced(moves.tolist()),
        table=",\n".join(",".join(map(str, line)) for line in lines),
    )


def _braced(lists: object) -> str:
    return str(lists).translate(str.maketrans("[]", "{}"))
