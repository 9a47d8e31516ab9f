"""The shift test: does the others' track fit the vocalizations better than it does when rotated?

The posterior takes the steps to be independent, and speech is not. A rotated track keeps its own
rhythm and loses only its timing against the focal speaker, so the test needs no such assumption.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

import dp
from dp.models.contingency import check_contingency
from exactlearn_core.errors import InputError
from exactlearn_core.results import Result
from exactlearn_core.seeds import generator_from

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Both count turns, each a vocalization and its response.
_LEAST_OFFSET = 3
_LEAST_LENGTH = 15
_TIE = 1e-9


@dataclass(frozen=True, eq=False, repr=False)
class ShiftTest(Result):
    """How the evidence for an agent compares with that of the rotated recordings.

    Attributes:
        p_value: The share of the offsets whose log-odds are at least the observed ones.
        log_odds: Those of an agent, at the end of the recording as it is.
        offsets: How many were compared, the true one included.
        least_offset: The smallest rotation in either direction, in steps.
    """

    p_value: float
    log_odds: float
    offsets: int
    least_offset: int
    _shifted: np.ndarray

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the log-odds of the rotated recordings, and a line at the observed ones."""
        from exactlearn_core.plotting import GREY, axes_or_new

        ax = axes_or_new(ax)
        ax.hist(self._shifted, bins=30, color=GREY, edgecolor="grey", label="shifted")
        ax.axvline(self.log_odds, color="black", label="observed")
        ax.set(xlabel="log-odds of an agent", ylabel="offsets")
        ax.set_title(f"Shift test: p = {self.p_value:.2g}")
        ax.legend()
        return ax


def shift_test(
    model: dp.Contingency, recording: Any, rng: int | np.random.Generator | None = None
) -> ShiftTest:
    """Test whether the others' utterances are timed to the focal speaker's, or away from them.

    It rotates `recording.heard` by every offset of at least three turns, where a turn is the
    model's `self_steps` + `agent_steps`. A recording of under 15 turns is refused.

    Args:
        model: Gives the response period and the priors.
        recording: From `read_utterances`, or anything with its `actions` and `heard`.
        rng: A seed or a Generator. All offsets are taken, so it does not change the result.
    """
    check_contingency(model)
    generator_from(rng)
    actions, heard = (np.asarray(getattr(recording, name, None)) for name in ("actions", "heard"))
    if actions.ndim != 1 or actions.shape != heard.shape:
        raise InputError("recording must have actions and heard, as read_utterances gives them")
    if not np.isin([actions, heard], (0, 1)).all():
        raise InputError(
            "the shift test needs actions and heard as 0 or 1 in every step, even where nothing "
            "can be heard, since a shift moves those steps; read_utterances gives them so"
        )
    if reason := why_too_short(model, len(actions)):
        raise InputError(reason)
    steps = np.arange(len(actions))
    since = steps - np.maximum.accumulate(np.where(actions == 1, steps, -model.turn))
    in_background = since >= model.turn
    in_response = (since >= model.self_steps) & ~in_background
    least = _LEAST_OFFSET * model.turn
    offsets = np.r_[0, least : len(steps) - least + 1]
    s_a, s_b = (_sounds_in(mask, heard)[offsets] for mask in (in_response, in_background))
    log_odds = model.log_odds(s_a, in_response.sum() - s_a, s_b, in_background.sum() - s_b)
    p_value = np.mean(log_odds >= log_odds[0] - _TIE)
    return ShiftTest(float(p_value), float(log_odds[0]), len(offsets), least, log_odds[1:])


def why_too_short(model: dp.Contingency, steps: int) -> str:
    """Why a recording of so many steps has no shift test, or "" if it has one."""
    if steps >= (needed := _LEAST_LENGTH * model.turn):
        return ""
    return (
        f"the recording is too short for the shift test: it has {steps:,} steps, and with this "
        f"response period the test needs {needed:,}"
    )


def _sounds_in(mask: np.ndarray, heard: np.ndarray) -> np.ndarray:
    """For each k, how many sounds fall in the masked steps once they are rotated k steps later."""
    spectrum = np.fft.rfft(mask.astype(float)) * np.fft.rfft(heard.astype(float)).conj()
    return np.rint(np.fft.irfft(spectrum, len(heard))).astype(np.int64)
