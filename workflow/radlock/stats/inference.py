"""Intervals and p-values from draws, alone and in families. Draws in which a value is undefined are NaN."""

import numpy as np

from radlock.stats.sums import Floats


def interval(draws: Floats, tail: float) -> tuple[float, float]:
    """`numpy.quantile`'s linear rule to the last digit, without its overhead on each of many thousand rows."""
    ordered = np.sort(draws[~np.isnan(draws)])

    def quantile(share: float) -> float:
        below, part = divmod((len(ordered) - 1) * share, 1)
        low, high = ordered[int(below)], ordered[min(int(below) + 1, len(ordered) - 1)]
        return float(low + (high - low) * part if part < 0.5 else high - (high - low) * (1 - part))

    return quantile(tail), quantile(1 - tail)


def tail_share(beyond: int, draws: Floats) -> float:
    """Counts the original sample as one more draw, so that it is never 0."""
    return (beyond + 1) / (int((~np.isnan(draws)).sum()) + 1)


def p_value(draws: Floats, null: float = 0.0) -> float:
    return min(1.0, 2 * tail_share(int(min((draws <= null).sum(), (draws >= null).sum())), draws))


def bonferroni(p_values: Floats) -> Floats:
    return np.minimum(1, p_values * len(p_values))


def holm(p_values: Floats) -> Floats:
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(1, adjusted)


class Simultaneous:
    """The percentile intervals that jointly hold a given share of the draws.

    The family's most extreme rank in each draw gives the distribution of its smallest p-value, so dependent
    members, such as similar prompts, pay less than under Bonferroni.
    """

    def __init__(self, family: list[Floats]) -> None:
        self.size = len(family)
        self.most_extreme = np.min([_extremeness(draws) for draws in family], axis=0)

    def tail(self, alone: float) -> float:
        """Never outside what no adjustment and Bonferroni's give."""
        return float(
            np.clip(np.quantile(self.most_extreme, min(2 * alone, 1), method="lower"), alone / self.size, alone)
        )

    def adjust(self, p: float) -> float:
        joint = tail_share(int((self.most_extreme <= p / 2).sum()), self.most_extreme)
        return float(np.clip(joint, p, min(1, p * self.size)))


def _extremeness(draws: Floats) -> Floats:
    """Per draw, the largest tail whose interval still holds it."""
    ordered = np.sort(draws[~np.isnan(draws)])
    at_most, at_least = np.searchsorted(ordered, draws, "right"), len(ordered) - np.searchsorted(ordered, draws, "left")
    return np.where(np.isnan(draws), 1, (np.minimum(at_most, at_least) - 1) / max(len(ordered) - 1, 1))


def monte_carlo_error(tail: float, resamples: int) -> float:
    """Two standard errors of the share of draws that fall in a tail."""
    return 2 * float(np.sqrt(tail * (1 - tail) / resamples))
