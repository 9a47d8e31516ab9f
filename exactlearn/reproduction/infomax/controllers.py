"""Learning to Learn: Table I, Fig. 1 and the greedy controller, which are all exact."""

import time
from typing import Any

import numpy as np
from matplotlib.figure import Figure

import dp
from exactlearn.output.text import Record
from exactlearn.reproduction.findings import (
    PAPER,
    UNKNOWN,
    Exhibit,
    OurNumber,
    claim,
    finding,
    rounds_to,
)
from exactlearn.reproduction.study import Study
from exactlearn_core.plotting import log_axes

MODEL = dp.Contingency()
HORIZON, EVENTS, LONG_HORIZON = 12, 8, 50

# States and minutes by horizon. The last are the paper's estimates.
_TABLE_I = {12: ("1.5e4", 0.04), 25: ("4e5", 0.4), 50: ("1e7", 10.6), 100: ("2.3e8", 275)}

# Fig. 1's steps: None is a vocalization, and a bit is what was heard.
_HEARD = None, 1, 0, 1, 0, 0, 1, 0, None, 0, 1, 1
# By step: the action state, the decision state, P(agent) and the reward.
_FIG_1: dict[int, tuple[Any, ...]] = {
    6: ((2, 1, 0, 2, 5), (3, 2, 1, 3), "0.625", "-0.661"),
    7: ((2, 1, 1, 2, 1), (3, 2, 2, 3), "0.493", "-0.693"),
    8: ((2, 1, 1, 3, 5), (3, 2, 2, 4), "0.539", "-0.690"),
    9: ((2, 1, 1, 3, 1), (3, 2, 2, 4), "0.539", "-0.690"),
    10: ((1, 2, 1, 3, 2), (3, 3, 2, 4), "0.457", "-0.689"),
    11: ((2, 1, 1, 3, 3), (4, 2, 2, 4), "0.512", "-0.692"),
    12: ((2, 1, 1, 3, 4), (5, 3, 2, 4), "0.569", "-0.684"),
}
_MISPRINTS = {
    (7, "action state"): "Step 7 hears the background, so the timer is 5. Our copy of the paper "
    "has 1, which would be a vocalization: a misprint, there or in the copy.",
    (11, "decision state"): "A misprint: the count of failures cannot fall from step 10, and the "
    "paper's own P(agent) for this step follows from our state.",
}
_LAST_DIGIT = "The paper's last digit is one off, from how it was rounded."


def windowed_optimum() -> dp.Window:
    return dp.Window(dp.solve(MODEL, HORIZON), EVENTS)


def solve_and_time(horizon: int) -> Record:
    dp.solve(MODEL, horizon)  # so that compiling is not timed
    start = time.perf_counter()
    value = dp.solve(MODEL, horizon).value
    seconds = time.perf_counter() - start
    return {"states": dp.count_states(MODEL, horizon), "seconds": seconds, "optimal_value": value}


def table_i(study: Study) -> Exhibit:
    rows = study.compute(solve_and_time, {"horizon": list(_TABLE_I)})
    findings = []
    for row, (states, minutes) in zip(rows, _TABLE_I.values(), strict=True):
        row |= {"paper_states": float(states), "paper_seconds": round(60 * minutes, 1)}
        at, mark = f"horizon {row['horizon']}", " (estimated)" * (row is rows[-1])
        why = "We count the reachable states of every step. The paper's method is not known."
        agrees = rounds_to(row["states"], states)
        seconds = OurNumber(row["seconds"], "timed")
        paper_seconds = f"{row['paper_seconds']:,g}{mark}"
        findings += [
            finding(f"states, {at}", states + mark, OurNumber(row["states"]), ",", agrees, why),
            finding(f"seconds, {at}", paper_seconds, seconds, ".2g", None, "Other hardware."),
        ]
    growth = OurNumber(rows[-1]["states"] / rows[-2]["states"])
    doubled = "growth of the states from horizon 50 to 100"
    why = (
        "Four counts and the step make five dimensions, so doubling tends to give 32 times as "
        "many. The paper's own table also grows faster than the fourth power."
    )
    findings += [
        finding(doubled, "more than 20-fold", growth, ".1f", growth.value > 20),
        finding(
            f"{doubled}, as a power law",
            "16 (fourth power)",
            growth,
            ".1f",
            rounds_to(growth.value, "16"),
            why,
        ),
    ]

    def draw(figure: Figure) -> None:
        for ax, name in zip(figure.subplots(1, 2), ("states", "seconds"), strict=True):
            ax.plot(list(_TABLE_I), [row[name] for row in rows], marker="o", label="ours")
            ax.plot(list(_TABLE_I), [row[f"paper_{name}"] for row in rows], **PAPER)
            log_axes(ax, list(_TABLE_I))
            ax.set(xlabel="horizon", ylabel=name)
            ax.legend(frameon=False)

    method = "Each horizon is solved, with its whole policy kept. Times leave out compiling."
    return Exhibit("Table I: the size of the problem", method, rows, findings, draw, (8, 3.2))


def fig_1(study: Study) -> Exhibit:
    policy, actions = windowed_optimum(), [int(bit is None) for bit in _HEARD]
    detector, rows, findings = dp.Detector(MODEL, policy), [], []
    for step, (action, bit) in enumerate(zip(actions, _HEARD, strict=True), 1):
        advised = detector.act().name.lower()
        detector.observe(action, bit)
        counts = detector.state[:4]
        ours: dict[str, Any] = {
            "action state": tuple(detector.policy_state),
            "decision state": tuple(count + 1 for count in counts),
            "P(agent)": detector.posterior,
            "reward": float(MODEL.predictions(np.array([counts])).reward(last=False)[0]),
        }
        done = {"action": dp.Action(action).name.lower(), "advised": advised, "heard": bit}
        rows.append({"step": step, **done, **ours})
        for (name, value), printed in zip(ours.items(), _FIG_1.get(step, ()), strict=False):
            quantity = f"{name}, step {step}"
            if isinstance(value, tuple):
                why = _MISPRINTS.get((step, name), UNKNOWN)
                found = claim(quantity, str(printed), str(value), "exact", value == printed, why)
            else:
                why = _LAST_DIGIT if abs(value - float(printed)) < 0.001 else UNKNOWN
                agrees = rounds_to(value, printed)
                found = finding(quantity, printed, OurNumber(value), ".5f", agrees, why)
            findings.append(found)

    def draw(figure: Figure) -> None:
        ax = dp.replay(MODEL, policy, actions, _HEARD).plot(figure.subplots())
        ax.plot([step - 1 for step in _FIG_1], [float(row[2]) for row in _FIG_1.values()], **PAPER)
        ax.set_xticks(range(len(rows)), [str(row["step"]) for row in rows])
        ax.legend(frameon=False)

    method = (
        f"The figure's twelve steps are replayed through a window of {EVENTS} events. The action "
        "state is the window's (s_a, f_a, s_b, f_b, z), and the decision state is all counts plus "
        f"one. The advice is that of the optimal {HORIZON}-step controller."
    )
    return Exhibit("Fig. 1: a trace through the window", method, rows, findings, draw)


def greedy(study: Study) -> Exhibit:
    policies: dict[str, dp.Policy] = {
        "greedy": dp.Lookahead(MODEL, 1),
        "optimal": dp.solve(MODEL, LONG_HORIZON),
    }
    results = {name: dp.evaluate(MODEL, policy, LONG_HORIZON) for name, policy in policies.items()}
    rows = [
        {"controller": name, **{q: getattr(result, q) for q in result.curve.quantities}}
        for name, result in results.items()
    ]
    made = OurNumber(results["greedy"].vocalizations)
    quantity = f"vocalizations of the greedy controller in {LONG_HORIZON} steps"
    findings = [finding(quantity, "none", made, "g", made.value == 0)]

    def draw(figure: Figure) -> None:
        for ax, shown in zip(figure.subplots(1, 2), ("vocalizations", "accuracy"), strict=True):
            for name, result in results.items():
                result.plot(ax, quantity=shown, label=name)
            ax.legend(frameon=False)

    method = "The greedy controller looks one step ahead. Every state that it reaches is followed."
    return Exhibit("A greedy controller never vocalizes", method, rows, findings, draw, (8, 3.2))
