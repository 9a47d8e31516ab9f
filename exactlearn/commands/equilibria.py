"""`exactlearn equilibria`: every equilibrium of a signaling game."""

from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from exactlearn.options.common import Csv, Json, Plot, flag, refuse_together, writable
from exactlearn.options.game import Prior, Signals, States, chosen_game
from exactlearn.output.pictures import panels
from exactlearn.output.text import Format, print_json, print_rows
from exactlearn_core.errors import InputError, TooLargeError
from exactlearn_core.progress import progress

if TYPE_CHECKING:
    from analysis import Family, PureEquilibrium, SignalingGame

_MOST_PURE = 1_000_000
_MOST_WRITTEN_OUT = 50_000
_MOST_PANELS = 100
_MOST_SYMBOLS = 255


def equilibria(
    states: States = None,
    signals: Signals = None,
    prior: Prior = None,
    symbolic: Annotated[bool, flag("--symbolic", "Use the prior p1, p2, ...")] = False,
    pure: Annotated[bool, flag("--pure", "List the pure equilibria, not the families.")] = False,
    stable: Annotated[bool, flag("--stable", "Only the strict and the neutral ones.")] = False,
    count: Annotated[bool, flag("--count", "Only count them, by success rate.")] = False,
    ties: Annotated[
        bool, flag("--ties", "Also show the families that need an equation among the symbols.")
    ] = False,
    family: Annotated[
        int | None, typer.Option(metavar="NUMBER", help="Only this family, with its formulas.")
    ] = None,
    formulas: Annotated[bool, flag("--formulas", "Write out each family's matrices.")] = False,
    latex: Annotated[bool, flag("--latex", "Write out each family in LaTeX.")] = False,
    as_json: Json = False,
    as_csv: Csv = False,
    plot: Plot = None,
    efg: Annotated[
        Path | None,
        typer.Option(dir_okay=False, callback=writable, help="Also write the game for Gambit."),
    ] = None,
) -> None:
    """Every Nash equilibrium of a signaling game, in families.

    A family's meanings are the states that each signal stands for: in "0 | 1,2 | -" the second
    signal stands for two states and the third for none.
    """
    form = Format.chosen(as_json, as_csv)
    _at_most_one(formulas=formulas, latex=latex, json=as_json, csv=as_csv)
    for name, given in ("formulas", formulas), ("latex", latex), ("family", family is not None):
        _at_most_one(**{name: given}, pure=pure)
        _at_most_one(**{name: given}, count=count)
    _at_most_one(count=count, plot=plot is not None)
    game = _game(states, signals, prior, symbolic)
    if efg:
        game.to_efg(efg)
    if count:
        _print_counts(game, form, pure, stable)
    elif pure:
        _print_pure(game, form, stable, plot)
    else:
        every = ties or form is not Format.TABLE
        shown, hidden = _chosen_families(game, stable, family, every)
        if plot:
            _draw(game, plot, shown)
        if latex or as_json or formulas or (family is not None and not as_csv):
            _write_out(game, shown, "json" if as_json else "latex" if latex else "text")
        else:
            _print_families(game, form, shown)
        if hidden:
            note = f"{hidden:,} more need an equation among the probabilities; --ties shows them."
            print(f"% {note}" if latex else f"\n{note}")


def _at_most_one(**flags: bool) -> None:
    refuse_together([f"--{name}" for name, given in flags.items() if given])


def _game(
    states: int | None, signals: int | None, prior: str | None, symbolic: bool
) -> "SignalingGame":
    game = chosen_game(states, signals, prior)
    if not symbolic or game.is_symbolic:
        return game
    if prior is not None:
        raise InputError("--symbolic needs --states alone, or a --prior with symbols such as p,1-p")
    if game.states > _MOST_SYMBOLS:
        raise InputError(f"--symbolic takes at most {_MOST_SYMBOLS} states")
    return chosen_game(states, signals, ",".join(f"p{t + 1}" for t in range(game.states)))


def _chosen_families(
    game: "SignalingGame", stable: bool, number: int | None, every: bool
) -> tuple[dict[int, "Family"], int]:
    """The families to show, by their place in the list, and how many others need a tie."""
    import analysis

    families = analysis.equilibria(game, stable_only=stable)
    if number is None:
        shown = {i: family for i, family in enumerate(families) if every or family.is_generic}
        return shown, len(families) - len(shown)
    if not 0 <= number < len(families):
        raise InputError(f"--family must be from 0 to {len(families) - 1}, not {number}")
    return {number: families[number]}, 0


def _print_families(game: "SignalingGame", form: Format, families: dict[int, "Family"]) -> None:
    header = ["family", "success_rate", "kind", "stability", "copies", "meanings"]
    rows = (
        [i, f.success_rate, f.kind, f.stability, f.copies, f.meanings, *_condition(game, f)]
        for i, f in _with_progress(families)
    )
    print_rows(form, header + ["condition"] * game.is_symbolic, rows)


def _condition(game: "SignalingGame", result: "Family | PureEquilibrium") -> list[str]:
    if not game.is_symbolic:
        return []
    from analysis.algebra.printing import condition_text

    return [condition_text(result.condition)]


def _with_progress(families: dict[int, "Family"]) -> Iterable[tuple[int, "Family"]]:
    with progress("Writing families", len(families)) as advance:
        for done, item in enumerate(families.items()):
            advance(done)
            yield item


def _write_out(game: "SignalingGame", families: dict[int, "Family"], style: str) -> None:
    from analysis import Families

    if len(families) > _MOST_WRITTEN_OUT:
        raise TooLargeError(
            f"there are {len(families):,} families, and formulas are written for up to "
            f"{_MOST_WRITTEN_OUT:,}; use --csv, --stable or --family"
        )
    if style == "json":
        print_json({"game": game, "families": [f.to_dict() for _, f in _with_progress(families)]})
    elif style == "latex":
        print(Families(families.values()).to_latex())
    else:
        print("\n\n".join(f"family {i}: {f.to_text()}" for i, f in _with_progress(families)))


def _listed_pure(game: "SignalingGame", stable: bool) -> list["PureEquilibrium"]:
    from analysis import SignalingGame, count_pure_equilibria, pure_equilibria

    # Equally likely states have every pure equilibrium that any other prior has.
    widest = SignalingGame(game.states, signals=game.signals) if game.is_symbolic else game
    if (total := sum(count_pure_equilibria(widest, stable).values())) > _MOST_PURE:
        raise TooLargeError(
            f"there are {Decimal(total):.3g} pure equilibria; up to {_MOST_PURE:,} are printed, "
            "so count them with --count, or go through them with analysis.pure_equilibria"
        )
    return list(pure_equilibria(game, stable))


def _print_pure(game: "SignalingGame", form: Format, stable: bool, plot: Path | None) -> None:
    found = _listed_pure(game, stable)
    if plot:
        _draw(game, plot, dict(enumerate(found)))
    if form is Format.JSON:
        print_json({"game": game, "pure_equilibria": found})
        return
    header = ["success_rate", "kind", "stability", "signals", "actions"]
    rows = (
        [
            e.success_rate,
            e.kind,
            e.stability,
            _spaced(e.signals),
            _spaced(e.actions),
            *_condition(game, e),
        ]
        for e in found
    )
    print_rows(form, header + ["condition"] * game.is_symbolic, rows)


def _spaced(labels: Sequence[int]) -> str:
    return " ".join(map(str, labels))


def _print_counts(game: "SignalingGame", form: Format, pure: bool, stable: bool) -> None:
    import analysis

    game.require_numeric("--count")
    if pure:
        counts = analysis.count_pure_equilibria(game, stable_only=stable)
    else:
        counts = Counter(family.success_rate for family in analysis.equilibria(game, stable))
    rows = sorted(counts.items(), reverse=True)
    if form is Format.JSON:
        print_json({"game": game, "counts": dict(rows)})
    else:
        print_rows(form, ["success_rate", "pure_equilibria" if pure else "families"], rows)


def _draw(game: "SignalingGame", path: Path, results: dict[int, Any]) -> None:
    from analysis.nash.drawing import panel_size

    if len(results) > _MOST_PANELS:
        raise TooLargeError(
            f"a picture holds up to {_MOST_PANELS} panels, not {len(results):,}; "
            "choose with --stable or --family"
        )
    with panels(path, len(results), panel_size(game.states, game.signals)) as (_, axes):
        for ax, (number, result) in zip(axes, results.items(), strict=True):
            result.plot(ax)
            ax.set_title(f"{number}: {ax.get_title()}", fontsize=10)
