"""`exactlearn detect`: replay a recording through a detector."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Argument, Context, Option

from exactlearn.options.columns import Columns, Where, chosen_columns, chosen_rows
from exactlearn.options.common import Csv, Jobs, Json, Plot, Seed
from exactlearn.options.model import takes_model
from exactlearn.options.policy import FORMS, chosen_policy, usual_adviser
from exactlearn.options.utterances import (
    During,
    Others,
    Response,
    Speaker,
    Step,
    TimeUnit,
    with_response,
)
from exactlearn.output.pictures import picture
from exactlearn.output.text import Format, as_text, print_json, print_rows
from exactlearn_core.errors import InputError
from exactlearn_core.wording import counted

if TYPE_CHECKING:
    import dp
    import validate

_MAX_PANELS = 20
_HEADER = "step", "action", "heard", "advised", "s_a", "f_a", "s_b", "f_b", "z", "posterior"


class _Run(NamedTuple):
    """One recording, replayed. Only a time-stamped one has utterances and perhaps a shift test."""

    name: str | None
    replay: "dp.Replay"
    utterances: "validate.Utterances | None" = None
    shift_test: "validate.ShiftTest | None" = None


@takes_model
def detect(
    model: "dp.Contingency",
    context: Context,
    log: Annotated[
        list[Path],
        Argument(
            metavar="LOG",
            help="Time-stamped recordings: ELAN, TextGrid or RTTM files, or tables of speaker, "
            "onset and offset. Or files, FILE:SHEET or folders with a row for each step: the "
            "columns action (listen, vocalize, 0 or 1) and heard (0 or 1), and perhaps run "
            "and step.",
        ),
    ],
    speaker: Speaker = None,
    others: Others = None,
    step: Step = None,
    response: Response = None,
    during: During = None,
    time_unit: TimeUnit = None,
    policy: Annotated[
        str | None,
        Option(metavar="NAME", help=f"{FORMS}.  [default: a window that fits the model's timings]"),
    ] = None,
    column: Columns = None,
    where: Where = None,
    seed: Seed = 0,
    plot: Plot = None,
    as_json: Json = False,
    as_csv: Csv = False,
    jobs: Jobs = None,
) -> None:
    """Replay a recording: the posterior after each step, and the action advised before it.

    A time-stamped recording gets a summary with the shift test; --csv and --json give its steps.
    """
    import numpy as np

    import dp
    import validate
    from validate.utterances.steps import DEFAULT_STEP, checked_step

    form = Format.chosen(as_json, as_csv)
    length = checked_step(DEFAULT_STEP if step is None else step)
    if response is not None:
        model = with_response(model, response, length, context)
    choice: dict[str, Any] = {"columns": chosen_columns(column), "where": chosen_rows(where)}
    timing: dict[str, Any] = {"others": others, "during": during, "time_unit": time_unit}
    is_timed = any(option is not None for option in (speaker, step, response, *timing.values()))
    recordings: dict[str | None, Any] = {} if is_timed else _step_tables(log, model, choice)
    if is_timed := not recordings:
        for path in log:
            name = str(path) if len(log) > 1 else None
            recordings[name] = validate.read_utterances(
                path, speaker, step=length, **timing, **choice
            )
    if plot and len(recordings) > _MAX_PANELS:
        raise InputError(
            f"--plot draws up to {_MAX_PANELS} runs, not {len(recordings)}; see --where"
        )
    is_summary = is_timed and form is Format.TABLE
    if policy is None:  # a summary shows no advice, so it need not wait for a solve
        policy = "never" if is_summary and not plot else usual_adviser(model)
    adviser = chosen_policy(policy, model, max(len(r.actions) for r in recordings.values()), jobs)
    rng, runs = np.random.default_rng(seed), []
    for name, recording in recordings.items():
        run = _Run(name, dp.replay(model, adviser, recording.actions, recording.heard, rng))
        runs.append(_with_shift_test(run, model, recording, form) if is_timed else run)
    if plot:
        _plot(runs, plot)
    if form is Format.JSON:
        print_json({"model": model, "policy": policy, "results": list(map(_record, runs))})
    elif is_summary:
        print("\n\n".join(_summary(run, model) for run in runs))
    else:
        header = ["run"] * (runs[0].name is not None) + ["seconds"] * is_timed + [*_HEADER]
        print_rows(form, header, (row for run in runs for row in _rows(run, form)))


def _step_tables(
    log: list[Path], model: "dp.Contingency", choice: dict[str, Any]
) -> dict[str | None, Any]:
    """The runs of tables with a row for each step, or none if the files are time-stamped."""
    from validate import read_recordings
    from validate.utterances.steps import is_time_stamped

    try:
        recordings = read_recordings(log, model, **choice)
    except InputError:
        if is_time_stamped(log[0], choice["columns"]):
            return {}
        raise
    _print_notes(None, recordings.notes)
    return {recording.run: recording for recording in recordings}


def _with_shift_test(
    run: _Run, model: "dp.Contingency", recording: "validate.Utterances", form: Format
) -> _Run:
    from validate.utterances.shifts import shift_test, why_too_short

    too_short = why_too_short(model, len(recording.actions))
    test = None if too_short else shift_test(model, recording)
    run = run._replace(utterances=recording, shift_test=test)
    _print_notes(run.name, recording.notes)
    if form is Format.CSV:  # its rows have no place for these
        _print_notes(run.name, [f"the others are {', '.join(recording.others)}"])
        _print_notes(run.name, [too_short or f"shift test: {_verdict(run, model)}"])
    elif form is Format.JSON and too_short:
        _print_notes(run.name, [too_short])
    return run


def _print_notes(name: str | None, notes: Sequence[str]) -> None:
    for note in notes:
        print(f"note: {name}: {note}" if name else f"note: {note}", file=sys.stderr)


def _verdict(run: _Run, model: "dp.Contingency") -> str:
    from validate.utterances.shifts import why_too_short

    if (test := run.shift_test) is None:
        return "none; " + why_too_short(model, len(run.replay.actions))
    return f"p = {test.p_value:.3g}, from {test.offsets:,} offsets"


def _summary(run: _Run, model: "dp.Contingency") -> str:
    assert run.utterances
    step, steps = run.utterances.step, len(run.replay.actions)
    s_a, f_a, s_b, f_b, _ = run.replay.states[-1].tolist()

    def rate(sounds: int, silences: int) -> str:
        seconds = (sounds + silences) * step
        per_minute = f" ({60 * sounds / seconds:.1f} a minute)" if seconds else ""
        return f"{counted(sounds, 'onset')} in {seconds:,.1f} s{per_minute}"

    lines = {
        "file": run.name,
        "speaker": f"{run.utterances.speaker}, in {run.replay.actions.mean():.0%} of the steps",
        "others": ", ".join(run.utterances.others),
        "length": f"{steps * step:,.1f} s, in {counted(steps, 'step')} of {step:g} s",
        "response period": f"{model.agent_steps * step:g} s ({counted(model.agent_steps, 'step')})",
        "heard in it": rate(s_a, f_a),
        "heard otherwise": rate(s_b, f_b),
        "posterior": f"{run.replay.posterior[-1]:.6g}",
        "shift test": _verdict(run, model),
    }
    return "\n".join(f"{name:<17}{text}" for name, text in lines.items() if text)


def _record(run: _Run) -> dict[str, Any]:
    timed = {**run.utterances.to_dict(), "shift_test": run.shift_test} if run.utterances else {}
    return {"run": run.name, **timed, **run.replay.to_dict()}


def _rows(run: _Run, form: Format) -> Iterator[tuple[Any, ...]]:
    names, replay = ("listen", "vocalize"), run.replay
    label = () if run.name is None else (as_text(form, run.name),)
    times = run.utterances.times.tolist() if run.utterances else []
    columns = replay.actions, replay.heard, replay.advised, replay.states, replay.posterior
    for step, row in enumerate(zip(*(column.tolist() for column in columns), strict=True)):
        action, heard, advised, state, posterior = row
        place = *label, *times[step : step + 1], step
        yield *place, names[action], None if heard < 0 else heard, names[advised], *state, posterior


def _plot(runs: list[_Run], path: Path) -> None:
    widths = [3, 1] if any(run.shift_test for run in runs) else [1]
    with picture(path, (4 + 4 * len(widths), 4 * len(runs))) as figure:
        grid = figure.add_gridspec(len(runs), len(widths), width_ratios=widths)
        for row, (name, replay, utterances, shift_test) in enumerate(runs):
            ax = figure.add_subplot(grid[row, 0])
            if utterances is None:
                replay.plot(ax)
            else:
                replay.plot(ax, tracks=utterances.tracks, step=utterances.step)
                if utterances.times[-1] > len(utterances.times) * utterances.step:
                    ax.set_xlabel("seconds of the stretches that were kept")
                if shift_test:
                    shift_test.plot(figure.add_subplot(grid[row, 1]))
                else:
                    ax.set_title(f"{ax.get_title()} (too short for the shift test)")
            if name is not None:
                ax.set_title(f"{ax.get_title()}: run {name}", parse_math=False)
