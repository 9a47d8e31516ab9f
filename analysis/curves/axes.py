"""The titles and axes that all plots over rounds share. Importing this imports Matplotlib."""

from typing import SupportsFloat

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from analysis.games.game import SignalingGame
from analysis.rules.roth_erev import RothErev


def title_for(game: SignalingGame, rule: RothErev) -> str:
    """The game and the rule in a few words, such as "3 states, discount 0.9"."""
    words = [f"{game.states} states"]
    if len(set(game.prior)) > 1:
        prior = ", ".join(f"{float(p):.2g}" for p in game.prior)
        words[0] += f" ({prior})" if game.states <= 5 else " (unequal)"
    if game.signals != game.states:
        words.append(f"{game.signals} signals")
    return ", ".join([*words, f"discount {float(rule.discount):.6g}", *rule.named_cutoff()])


def label_rounds(ax: Axes, last: float) -> None:
    """Set up the axes for probabilities by round. Long runs get a logarithmic axis that shows 0."""
    if last > 300:
        ax.set_xscale("symlog", linthresh=1, linscale=0.3)
    else:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    ax.set(xlabel="round", xlim=(0, max(last, 1)), ylim=(-0.02, 1.02))
    ax.spines[["top", "right"]].set_visible(False)


def mark_threshold(ax: Axes, threshold: SupportsFloat) -> None:
    ax.axhline(float(threshold), color="grey", ls=":", lw=1, label="threshold")
