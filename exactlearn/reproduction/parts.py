"""The parts of a reproduction, by paper. A part's name is also that of its files."""

from collections.abc import Callable, Sequence

from exactlearn.reproduction.findings import Exhibit
from exactlearn.reproduction.infomax import controllers, td_convergence, td_development
from exactlearn.reproduction.signaling import failure_rates, figures, learning_times
from exactlearn.reproduction.study import Study
from exactlearn_core.errors import InputError

Part = Callable[[Study], Exhibit]

PAPERS: dict[str, dict[str, Part]] = {
    "Butko and Movellan, Learning to Learn": {
        "infomax-table-1": controllers.table_i,
        "infomax-table-2": td_convergence.table_ii,
        "infomax-fig-1": controllers.fig_1,
        "infomax-fig-2a": td_development.fig_2a,
        "infomax-fig-2b": td_development.fig_2b,
        "infomax-fig-2c": td_development.fig_2c,
        "infomax-greedy": controllers.greedy,
    },
    "Catteeuw, De Beule and Manderick, Roth-Erev learning in Signaling and Language games": {
        "signaling-table-1": failure_rates.table_1,
        "signaling-fig-2": figures.fig_2,
        "signaling-fig-3": figures.fig_3,
        "signaling-initial-weights": failure_rates.initial_weights,
        "signaling-never-fails": failure_rates.never_fails,
        "signaling-times": learning_times.exponential_times,
    },
}
PARTS = {name: part for parts in PAPERS.values() for name, part in parts.items()}


def chosen_parts(beginnings: Sequence[str]) -> dict[str, Part]:
    """The parts whose names begin with any of `beginnings`, or all if there are none."""
    starts = tuple(text.strip().lower() for text in beginnings)
    for start in starts:
        if not start or not any(name.startswith(start) for name in PARTS):
            raise InputError(f"there is no part {start!r}; the parts are {', '.join(PARTS)}")
    return {name: part for name, part in PARTS.items() if name.startswith(starts or "")}
