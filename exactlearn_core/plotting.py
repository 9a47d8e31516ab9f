"""What the plots share. Importing this module imports Matplotlib."""

from matplotlib.axes import Axes

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, GREY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#D0D0D0"


def axes_or_new(ax: Axes | None, size: tuple[float, float] = (7, 3.5)) -> Axes:
    """The caller's axes, or those of a new figure."""
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.subplots(figsize=size, layout="constrained")[1]
