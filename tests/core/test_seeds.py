import numpy as np
import pytest

from exactlearn_core.errors import InputError
from exactlearn_core.seeds import root_seed, stream_seeds


def test_a_generator_advances_and_a_seed_repeats():
    generator = np.random.default_rng(1)
    first, second = root_seed(generator), root_seed(generator)
    assert first.entropy != second.entropy
    assert (stream_seeds(first, 0, 3) == stream_seeds(root_seed(first.entropy), 0, 3)).all()
    assert root_seed(None).entropy != root_seed(None).entropy


@pytest.mark.parametrize("rng", [-1, 1.5, "1", True])
def test_bad_seeds_are_refused(rng):
    with pytest.raises(InputError, match="rng must be"):
        root_seed(rng)
