import numpy as np
import pytest

from explorer.far_values import fences, without_far


def test_the_fences_lie_whole_spans_beyond_the_middle():
    values = np.random.default_rng(0).permutation(np.append(np.arange(101.0), np.nan))
    given = values.copy()
    assert fences(values) == (1 - 980, 99 + 980)
    assert fences(values, spans=2) == (1 - 196, 99 + 196)
    np.testing.assert_array_equal(values, given)


def test_only_far_values_are_dropped():
    values = np.random.default_rng(0).normal(size=300)
    np.testing.assert_array_equal(without_far(np.r_[-1e9, values, 99999]), values)


@pytest.mark.parametrize("values", [[], [1, 2, 3, 1e9], [0] * 500 + [1]])
def test_nothing_is_far_among_few_or_equal_values(values):
    assert fences(np.array(values, float)) == (-np.inf, np.inf)
