import math

import pytest
from scipy import stats

from radlock.stats.tails import SMALLEST_TAIL, tail_at


@pytest.mark.parametrize("freedom", [1, 2.5, 9, 1e4])
@pytest.mark.parametrize("distance", [1e-3, 0.4, 1.96, 6.5])
def test_the_tail_of_students_limit_is_students_p(freedom, distance):
    found = tail_at(lambda tail: stats.t.isf(tail, freedom), distance)
    assert found == pytest.approx(stats.t.sf(distance, freedom), rel=1e-7)


def test_a_limit_with_flat_stretches_or_a_jump_is_followed_to_where_it_crosses():
    assert tail_at(lambda tail: min(max(stats.norm.isf(tail), 1), 2.001), 2) == pytest.approx(stats.norm.sf(2))
    assert tail_at(lambda tail: 1e9 if tail < 0.01 else 0.999, 1) == pytest.approx(0.01)


def test_a_limit_that_never_crosses_gives_an_end_of_the_range():
    assert tail_at(lambda tail: -math.log(tail), 100) == SMALLEST_TAIL
    assert tail_at(lambda tail: -math.log(tail), 100, least=0.01) == 0.01
    assert tail_at(lambda tail: -math.log(tail), 0.1) == tail_at(lambda tail: 1, 0) == 0.5
