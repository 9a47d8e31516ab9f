"""The standard render modes of Gymnasium and PettingZoo, for both environments."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from exactlearn_core.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

METADATA: dict[str, Any] = {"render_modes": ["human", "ansi", "rgb_array"], "render_fps": 4}


def check_render_mode(mode: str | None) -> str | None:
    if mode is not None and mode not in METADATA["render_modes"]:
        raise InputError(f"render_mode must be None, 'human', 'ansi' or 'rgb_array', not {mode!r}")
    return mode


def rendered(mode: str | None, text: str, draw: Callable[["Axes"], None]) -> Any:
    """What `render` returns: the text, or the drawing under it as rows of RGB pixels, or None."""
    if mode == "human":
        print(text)
    if mode != "rgb_array":
        return text if mode == "ansi" else None
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    # Video encoders want sides that are multiples of 16 pixels.
    figure = Figure(figsize=(6.4, 3.2), dpi=100, layout="constrained")
    figure.suptitle(text)
    draw(figure.subplots())
    canvas: Any = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3].copy()
