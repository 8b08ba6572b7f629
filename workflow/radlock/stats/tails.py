"""From a limit to its p-value: the tail at which the limit lies a given distance from the estimate."""

from collections.abc import Callable
from itertools import count

from radlock.stats.limits import beyond, normal

SMALLEST_TAIL, _LARGEST_TAIL = 5e-13, 0.49999
_SECANT_STEPS = 20


def tail_at(reach: Callable[[float], float], distance: float, least: float = SMALLEST_TAIL) -> float:
    """Give the tail, from `least` to a half, at which `reach` is `distance`. `reach` must not grow with the tail.

    A limit is nearly proportional to the normal z of its tail, so on that scale Anderson and Björck's false position
    needs few steps. SciPy's root finders take longer to import than a whole comparison takes to estimate.
    """
    if not distance or least >= _LARGEST_TAIL:
        return 0.5
    if (excess := reach(least) / distance - 1) <= 1e-9:
        return least
    if (other_excess := reach(_LARGEST_TAIL) / distance - 1) >= 0:
        return 0.5
    # The answer always lies between `z` and `other`.
    z, other = normal(least), normal(_LARGEST_TAIL)
    for step in count():
        # Halving is slow, but ends on any curve.
        tried = z + (other - z) * (excess / (excess - other_excess) if step < _SECANT_STEPS else 0.5)
        tail = beyond(tried)
        found = reach(tail) / distance - 1
        if (found > 0) != (excess > 0):
            other, other_excess = z, excess
        else:
            other_excess *= 1 - found / excess if abs(found) < abs(excess) else 0.5
        z, excess = tried, found
        # Far within what `verify` allows another processor.
        if abs(excess) < 1e-12 or abs(other - z) < 1e-12:
            break
    return tail
