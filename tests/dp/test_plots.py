import numpy as np
import pytest

import dp


def test_the_activity_plot_shows_the_exact_probabilities():
    ax = dp.solve(dp.Contingency(), 12).plot()
    heights = {bars.get_label(): bars.datavalues for bars in ax.containers}
    assert sum(heights.values()) == pytest.approx(np.ones(12))
    assert heights["vocalizes"].sum() == pytest.approx(1.72519841269841)


def test_the_decision_plot_shows_the_first_choices():
    shares = dp.solve(dp.Contingency(), 12).plot_decisions().images[0].get_array()
    assert shares[0, :3].tolist() == [0, 1, None]  # listen once, vocalize, and never get further
