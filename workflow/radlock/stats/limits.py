"""The textbook limits that a corrected interval is made of. Each leaves `tail` on one side.

A share has only a lower limit here: by symmetry, its upper limit is 1 minus the lower limit of 1 minus the share.
"""

import math
from functools import lru_cache

from scipy import special

_USUAL_TAIL = 0.025


@lru_cache(maxsize=16)  # A run asks for the same few tails, several times for each limit.
def normal(tail: float) -> float:
    """Give the number of standard errors from a normal estimate to its limit."""
    return -float(special.ndtri(tail))


def beyond(z: float) -> float:
    """Give the tail whose `normal` is `z`."""
    return math.erfc(z / math.sqrt(2)) / 2


@lru_cache(maxsize=2)  # For both limits of an interval.
def _student(tail: float, freedom: float) -> float:
    return -float(special.stdtrit(freedom, tail))


def critical_value(tail: float, freedom: float, skewness: float) -> float:
    """Give Student's number of standard errors, or Johnson's where a skew towards the limit makes that larger.

    Skewness never shortens a limit, since a sample that missed a few heavy patients can show it with the wrong sign.
    """
    z = normal(tail)
    # Johnson's constant 1 fades out towards a tail of a half, so that a higher level always has wider limits.
    johnson = z + skewness * (2 * z * z + min(z * z, 1)) / 6
    return max(_student(tail, freedom), johnson)


def guarded(tail: float) -> float:
    """Give the tail to ask for where patients are unequal: 4.2% for 5%, and no change for 2.5% or less.

    The allowances for few and heavy patients grow with z squared, and at a test's 5% they are too small.
    """
    if not _USUAL_TAIL < tail < 0.5:
        return tail
    z = normal(tail)
    return beyond(z * (1 + (1 - z / normal(_USUAL_TAIL)) / 3))


def clopper_pearson(share: float, trials: float, tail: float) -> float:
    """Give the exact binomial lower limit. The number of trials need not be whole."""
    return float(special.betaincinv(share * trials, (1 - share) * trials + 1, tail)) if share > 0 else 0.0


def jeffreys(share: float, trials: float, tail: float) -> float:
    """Give Jeffreys' lower limit, which makes no allowance for a share that moves in whole steps."""
    return float(special.betaincinv(share * trials + 0.5, (1 - share) * trials + 0.5, tail)) if share > 0 else 0.0


def unseen_share(trials: float, tail: float) -> float:
    """Give the upper limit for the share of something that happened in none of the trials."""
    return 1 - math.pow(tail, 1 / trials)
