"""`exactlearn mean-field`: the drift of Roth-Erev learning, its rest points and its paths."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from exactlearn.options.common import Csv, Json, Plot, flag, parse_count, refuse_together
from exactlearn.options.game import Prior, Signals, States, chosen_game
from exactlearn.options.rule import (
    DISCOUNT,
    INITIAL_WEIGHT,
    Discount,
    InitialWeight,
    Receiver,
    Sender,
    chosen_rule,
)
from exactlearn.output.pictures import draw, picture
from exactlearn.output.text import (
    Format,
    format_estimate,
    landmarks,
    print_json,
    print_records,
    print_rows,
)
from exactlearn_core.errors import InputError

if TYPE_CHECKING:
    from analysis import Basins, MeanField, MeanFieldPath
    from analysis.dynamics.rest import RestSet
    from validate import SimulatedLearning

_USUAL_ROUNDS = 10**6
_MOST_SIMULATED = 10**7  # rounds times signals in each run, which keeps the simulation to a second
_COUNT: dict[str, Any] = {"parser": parse_count, "metavar": "COUNT"}


def mean_field(
    states: States = None,
    signals: Signals = None,
    prior: Prior = None,
    rounds: Annotated[
        int | None, typer.Option(**_COUNT, help="How far to follow a path.  [default: 1e6]")
    ] = None,
    discount: Discount = DISCOUNT,
    initial_weight: InitialWeight = INITIAL_WEIGHT,
    sender: Sender = None,
    receiver: Receiver = None,
    equations: Annotated[bool, flag("--equations", "Print the weights' equations.")] = False,
    probabilities: Annotated[
        bool, flag("--probabilities", "Print the probabilities' equations.")
    ] = False,
    jacobian: Annotated[
        bool, flag("--jacobian", "Print the Jacobian of the replicator equations.")
    ] = False,
    rest_points: Annotated[bool, flag("--rest-points", "List the sets of rest points.")] = False,
    starts: Annotated[
        int | None, typer.Option(**_COUNT, help="Say where this many random starts end.")
    ] = None,
    runs: Annotated[
        int, typer.Option(**_COUNT, help="Learners simulated beside a path; 0 for none.")
    ] = 100,
    seed: Annotated[
        int | None, typer.Option(min=0, help="The seed for --starts, or for those learners.")
    ] = None,
    portrait: Annotated[
        bool, flag("--portrait", "Make --plot the phase portrait of a 2-state game.")
    ] = False,
    latex: Annotated[bool, flag("--latex", "Print formulas as LaTeX.")] = False,
    as_json: Json = False,
    as_csv: Csv = False,
    plot: Plot = None,
) -> None:
    """Equations, rest points and paths of the drift of Roth-Erev learning.

    By default it follows one path. That is the rule without its noise, not its expected success
    rate, so a quick simulation of real learners stands beside it.
    """
    import analysis

    form = Format.chosen(as_json, as_csv)
    game = chosen_game(states, signals, prior)
    rule = chosen_rule(discount, initial_weight, sender=sender, receiver=receiver)
    field = analysis.mean_field(game, rule)
    asked = {
        "--equations": equations and not probabilities,
        "--probabilities": probabilities,
        "--jacobian": jacobian,
        "--rest-points": rest_points,
        "--starts": starts is not None,
        "--portrait": portrait,
    }
    jobs = [name for name, given in asked.items() if given]
    if not jobs and (latex or (rounds is None and (game.is_symbolic or rule.is_symbolic))):
        jobs = ["--equations"]
    _require_one_job(jobs, form, latex, plot)
    if portrait:
        draw(field, plot, (5.5, 5.8))
    elif starts is not None:
        _print_basins(field.basins(starts, rounds=rounds, rng=seed), form)
    elif rest_points:
        _print_rest_points(field, form, latex)
    elif jacobian:
        _print_jacobian(field, form, latex)
    elif jobs:
        _print_equations(
            field.probability_equations if probabilities else field.equations, form, latex
        )
    else:
        path = field.integrate(_USUAL_ROUNDS if rounds is None else rounds)
        is_shown = runs and (plot or form is not Format.CSV)
        learners = _simulate_beside(path, runs, seed or 0) if is_shown else None
        if plot:
            _draw_path(path, learners, plot)
        _print_path(path, learners, form)


def _require_one_job(jobs: list[str], form: Format, latex: bool, plot: Path | None) -> None:
    refuse_together(jobs)
    if latex and (form is not Format.TABLE or jobs[0] in ("--starts", "--portrait")):
        raise InputError("--latex does not go with --starts, --portrait, --json or --csv")
    if jobs == ["--portrait"] and not plot:
        raise InputError("--portrait needs --plot FILE")
    if plot and jobs not in ([], ["--portrait"]):
        raise InputError(f"--plot draws a path or a --portrait, and does not go with {jobs[0]}")


def _simulate_beside(path: "MeanFieldPath", runs: int, seed: int) -> "SimulatedLearning | None":
    """Simulate learners for the path's first rounds, to show what the noise changes."""
    from validate import simulate_learning
    from validate.learning.simulation import check_job

    try:
        check_job(path.game, path.rule, 0, 1)
    except InputError as error:
        print(f"exactlearn: no learners are shown: {error}", file=sys.stderr)
        return None
    most = min(_USUAL_ROUNDS, _MOST_SIMULATED // path.game.signals)
    at = [n for n in path.curve.rounds.tolist() if n <= most]
    return simulate_learning(path.game, path.rule, at[-1], runs=runs, at=at, rng=seed)


def _draw_path(path: "MeanFieldPath", learners: "SimulatedLearning | None", file: Path) -> None:
    with picture(file, (7, 4)) as figure:
        ax = path.plot(figure.subplots())
        if learners:
            label = f"mean of {learners.runs:,} simulated runs"
            learners.curve.success_rate.draw(ax, learners.curve.rounds, label, color="black")
            ax.legend(frameon=False, fontsize="small", loc="upper left")


def _print_path(path: "MeanFieldPath", learners: "SimulatedLearning | None", form: Format) -> None:
    if form is Format.JSON:
        print_json(path.to_dict() | {"simulated": learners and learners.curve})
        return
    rounds, rates = path.curve.rounds.tolist(), path.curve.success_rate.tolist()
    if form is Format.CSV:
        print_rows(form, ("rounds", "success_rate"), zip(rounds, rates, strict=True))
        return
    rows = [{"rounds": rounds[i], "success_rate": f"{rates[i]:.8f}"} for i in landmarks(rounds)]
    if learners:
        curve = learners.curve
        for row, i in zip(rows, landmarks(rounds), strict=True):
            is_simulated = i < len(curve.rounds)
            row["simulated (95%)"] = (
                format_estimate(curve.success_rate[i]) if is_simulated else None
            )
    print_records(form, rows)
    print("This is a path of the drift, not the expected success rate.")
    if learners:
        print(f"Beside it is the mean of {learners.runs:,} simulated runs, which have the noise.")
    if path.perturbed:
        print("It starts from slightly unequal weights; --sender and --receiver set others.")


def _print_equations(equations: list[Any], form: Format, latex: bool) -> None:
    from analysis.dynamics.equations import to_latex

    if latex:
        print(to_latex(equations))
        return
    rates = {str(equation.lhs.expr): str(equation.rhs) for equation in equations}
    if form is Format.JSON:
        print_json({"equations": rates})
    elif form is Format.CSV:
        print_rows(form, ("variable", "drift"), rates.items())
    else:
        print(*(f"d {name}/dn = {rate}" for name, rate in rates.items()), sep="\n")


def _print_jacobian(field: "MeanField", form: Format, latex: bool) -> None:
    import sympy

    matrix, names = field.jacobian(), field.coordinates
    entries = ((names[i], names[j], entry) for (i, j), entry in sorted(matrix.todok().items()))
    if latex:
        print(sympy.latex(matrix))
    elif form is Format.JSON:
        print_json({"coordinates": names, "jacobian": matrix})
    elif form is Format.CSV:
        print_rows(form, ("drift_of", "by", "derivative"), entries)
    else:
        print(*(f"d({x}')/d {y} = {entry}" for x, y, entry in entries), sep="\n")


def _print_rest_points(field: "MeanField", form: Format, latex: bool) -> None:
    sets = field.rest_points()
    if latex:
        print(*(f"\\[ {rest.to_latex()} \\]" for rest in sets), sep="\n")
        return
    if form is Format.JSON:
        print_json({"game": field.game, "rest_points": sets})
        return
    header = ["success_rate", "meanings", "copies", "equilibria", "eigenvalues"]
    rows = [
        (rest.success_rate, rest.meanings, rest.copies, _kinds(rest), _spectrum(rest.eigenvalues))
        for rest in sets
    ]
    if form is Format.CSV:
        conditional = ((*row, rest.condition) for row, rest in zip(rows, sets, strict=True))
        print_rows(form, [*header, "condition"], conditional)
        return
    if field.game.is_symbolic:  # formulas differ too much in length for columns
        for (rate, meanings, _, kinds, values), rest in zip(rows, sets, strict=True):
            condition = f" if {rest.condition}" if rest.condition.free_symbols else ""
            print(f"{meanings}: success rate {rate}{condition}")
            print(f"    equilibria: {kinds}\n    eigenvalues: {values}")
    else:
        print_rows(form, header, rows)
    print("The eigenvalues are those at one point of each set; --json and --latex give the sets.")


def _kinds(rest: "RestSet") -> str:
    return " or ".join(f"{family.stability} {family.kind}" for family in rest.families) or "none"


def _spectrum(values: list[Any] | None) -> str:
    """Each eigenvalue once, with its multiplicity. Irrational numbers are rounded."""
    if values is None:
        return "too long to write"
    counts = {value: values.count(value) for value in values}
    texts = (f"~{float(x):.4g}" if x.is_number and not x.is_Rational else str(x) for x in counts)
    return ", ".join(
        text + (f" (x{n})" if n > 1 else "") for text, n in zip(texts, counts.values(), strict=True)
    )


def _print_basins(basins: "Basins", form: Format) -> None:
    if form is Format.JSON:
        print_json(basins)
        return
    rows: list[tuple[Any, ...]] = [
        (kind, share, round(basins.stderr[kind], 4)) for kind, share in basins.shares.items()
    ]
    print_rows(form, ("kind", "share", "stderr"), [*rows, ("unsettled", basins.unsettled, None)])
    if form is Format.TABLE:
        print(f"These are {basins.starts:,} random starts of the drift, not runs of the rule.")
        print("The replicator dynamics over pure strategies has other basins.")
