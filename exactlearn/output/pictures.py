"""Writing a command's plot to the file that `--plot` names."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from exactlearn_core.files import atomic_write

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@contextmanager
def picture(path: Path, size: tuple[float, float]) -> Iterator["Figure"]:
    """Yield a figure of `size` inches, and then write it to `path`."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=size, layout="constrained")
    yield figure
    with atomic_write(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=150)


def draw(result: Any, path: Path | None, size: tuple[float, float] = (7, 4)) -> None:
    """Write `result.plot` to `path`, if there is one."""
    if path:
        with picture(path, size) as figure:
            result.plot(figure.subplots())


@contextmanager
def panels(
    path: Path, count: int, each: tuple[float, float], margin: tuple[float, float] = (0, 0)
) -> Iterator[tuple["Figure", list["Axes"]]]:
    """A `picture` with `count` axes of `each` inches, in a grid that is nearly square."""
    columns = math.ceil(math.sqrt(count))
    rows = math.ceil(count / columns)
    with picture(path, (margin[0] + columns * each[0], margin[1] + rows * each[1])) as figure:
        yield figure, [figure.add_subplot(rows, columns, 1 + place) for place in range(count)]
