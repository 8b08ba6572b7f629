import pandas as pd

from radlock.stats.draws import make_draws, unit_numbers


def test_the_random_stream_is_pinned():
    """If NumPy ever changes its stream, every locked study's intervals change. This must fail first."""
    draws = make_draws(10, 1000, 2026)
    by_draw = draws.trim(draws.counts.transpose(1, 0, 2)).T.tolist()
    assert by_draw[0] == [1] * 10
    assert by_draw[1] == [2, 1, 0, 3, 1, 0, 2, 0, 1, 0]
    assert by_draw[1000] == [2, 0, 2, 0, 1, 0, 2, 1, 1, 1]


def test_units_sort_as_integers_only_if_all_are_digits():
    assert unit_numbers(pd.Series(["10", "9", "1" + "0" * 38, "9"]))[0].tolist() == [1, 0, 2, 0]
    assert unit_numbers(pd.Series(["10", "9", "x"]))[0].tolist() == [0, 1, 2]
