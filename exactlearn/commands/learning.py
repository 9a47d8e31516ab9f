"""`exactlearn learning`: exact learning curves, and the time to a convention."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from exactlearn.options.common import Csv, Jobs, Json, Plot
from exactlearn.options.game import Prior, Signals, States, chosen_game
from exactlearn.options.rule import (
    CUTOFF,
    DISCOUNT,
    INITIAL_WEIGHT,
    Cutoff,
    Discount,
    InitialWeight,
    Receiver,
    Rounds,
    Sender,
    chosen_rule,
)
from exactlearn.output.pictures import draw
from exactlearn.output.text import Format, landmarks, print_json, print_rows
from exactlearn_core.errors import InputError

if TYPE_CHECKING:
    from analysis import ExpectedLearning, RothErev, SignalingGame

_FIELDS = ("success_rate", "variance", "failure_probability")
_QUANTILES = (0.05, 0.5, 0.95)
_LONGEST_CELL = 40


def learning(
    states: States = None,
    signals: Signals = None,
    prior: Prior = None,
    rounds: Rounds = 5,
    discount: Discount = DISCOUNT,
    initial_weight: InitialWeight = INITIAL_WEIGHT,
    cutoff: Cutoff = CUTOFF,
    sender: Sender = None,
    receiver: Receiver = None,
    convention: Annotated[
        bool,
        typer.Option(
            "--convention", help="At discount 0, give the rounds to convention, not a curve."
        ),
    ] = False,
    exact: Annotated[bool, typer.Option("--exact", help="Give fractions, not floats.")] = False,
    latex: Annotated[
        bool, typer.Option("--latex", help="Print the exact success rates as LaTeX.")
    ] = False,
    as_json: Json = False,
    as_csv: Csv = False,
    plot: Plot = None,
    jobs: Jobs = None,
) -> None:
    """Exact success rate and failure probability of Roth-Erev learners.

    Symbols in the prior or the discount give formulas. At discount 0 any number of rounds is
    feasible.
    """
    from analysis import expected_learning
    from analysis.rules.roth_erev import require_numbers

    form = Format.chosen(as_json, as_csv)
    if latex and (convention or form is not Format.TABLE):
        raise InputError("--latex does not go with --convention, --json or --csv")
    game = chosen_game(states, signals, prior)
    rule = chosen_rule(discount, initial_weight, cutoff, sender, receiver)
    if plot:
        require_numbers(game, rule, "a plot")
    if convention:
        _convention(game, rule, exact, form, plot)
        return
    result = expected_learning(game, rule, rounds, exact=exact or latex, n_jobs=jobs)
    draw(result, plot)
    if form is Format.JSON:
        print_json(result)
    elif latex:
        _print_latex(result)
    else:
        _print_curve(result, form)
    if rule.cutoff and form is Format.TABLE:
        print(f"{'% ' * latex}With {rule.named_cutoff()[0]}: weights below it become 0.")


def _print_curve(result: "ExpectedLearning", form: Format) -> None:
    curve = result.curve
    rounds = curve.rounds.tolist()
    if form is Format.CSV:
        columns = curve.to_dict()
        if result.rule.cutoff:
            columns["cutoff"] = [result.rule.to_dict()["cutoff"]] * len(rounds)
        print_rows(form, tuple(columns), zip(*columns.values(), strict=True))
        return
    shown = landmarks(rounds)
    if result.arithmetic == "formulas":
        print("expected success rate (--json adds the variance and the failure probability)")
        for i in shown:
            print(f"round {rounds[i]}: {curve.success_rate[i]}")
        return
    rows = [(rounds[i], *(_short(getattr(curve, name)[i]) for name in _FIELDS)) for i in shown]
    print_rows(form, ("rounds", *_FIELDS), rows)
    print(f"A run fails if its success rate is below {result.threshold}.")
    if any(str(cell).startswith("~") for row in rows for cell in row):
        print("~ marks a long fraction, rounded here; --json and --csv give every digit.")


def _short(number: Any) -> Any:
    if isinstance(number, float) or number.denominator < 10 ** (_LONGEST_CELL // 2):
        return number
    return f"~{float(number):.15g}"


def _print_latex(result: "ExpectedLearning") -> None:
    import sympy

    from analysis.algebra.long_results import in_digits

    def typeset(rate: Any) -> str:
        if result.arithmetic == "formulas":
            return str(sympy.latex(rate))
        top, _, bottom = in_digits(rate).partition("/")
        return rf"\frac{{{top}}}{{{bottom}}}" if bottom else str(top)

    rounds, rates = result.curve.rounds.tolist(), result.curve.success_rate
    lines = (rf"\mathbb{{E}}[R_{{{rounds[i]}}}] &= {typeset(rates[i])}" for i in landmarks(rounds))
    print("\\begin{aligned}", " \\\\\n".join(lines), "\\end{aligned}", sep="\n")


def _convention(
    game: "SignalingGame", rule: "RothErev", exact: bool, form: Format, plot: Path | None
) -> None:
    from analysis import convention_time, rounds_to_convention
    from analysis.algebra.long_results import in_digits

    mean = in_digits(rounds_to_convention(game, rule, exact=True)) if exact else None
    time = convention_time(game, rule)
    mean = mean or time.mean
    draw(time, plot)
    if form is Format.JSON:
        print_json(time.to_dict() | {"mean": mean})
    elif form is Format.CSV:
        curve = time.curve.to_dict()
        print_rows(form, tuple(curve), zip(*curve.values(), strict=True))
    else:
        rows = [("mean", mean), ("standard deviation", time.standard_deviation)]
        rows += [(f"{share:.0%} within", time.quantile(share)) for share in _QUANTILES]
        print_rows(form, ("", "rounds to convention"), rows)
