import numpy as np
import pytest
from scipy.stats import hypergeom

from tagwright_core.screening.stopping import exclusions_to_go, may_stop, p_value


@pytest.mark.parametrize(
    ("included", "buscarpy"),
    [
        ([1] * 10 + [0] * 90, 0.6896551724137931),
        ([1, 0] * 20 + [0] * 160, 0.14588859416445624),
        ([1, 1, 0] * 19 + [0] * 60 + [1] + [0] * 132, 0.019832837512395524),
    ],
)
def test_p_is_that_of_buscarpy(included, buscarpy):
    assert p_value(included, 300) == pytest.approx(buscarpy)


def test_p_is_the_least_over_every_latest_stretch():
    draw = np.random.default_rng(0)
    for _ in range(20):
        included = draw.random(150) < np.exp(-np.arange(150) / draw.integers(5, 80))
        found, drawn, hits = included.sum(), np.arange(1, 151), included[::-1].cumsum()
        missed = found * 100 // 95 + 1 - found
        assert p_value(included, 200) == pytest.approx(hypergeom.cdf(hits, 50 + drawn, hits + missed, drawn).min())


def test_the_exclusions_to_go_are_just_enough():
    included = [True, False] * 30
    more = exclusions_to_go(included, 1000)
    assert may_stop(included + [False] * more, 1000)
    assert not may_stop(included + [False] * (more - 1), 1000)
    assert exclusions_to_go(included + [False] * more, 1000) == 0


def test_the_ends():
    assert not may_stop([], 10)
    assert may_stop([], 0)
    assert may_stop([True] * 10, 10)
    assert exclusions_to_go([True] * 9, 10) == 1
