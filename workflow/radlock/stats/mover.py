"""MOVER: a limit for a weighted sum of bounded values, recovered from each one's Wilson limit.

It keeps the long tail of a term that is near an end of its scale. It is compiled, since a p-value tries many tails.
"""

import math
from typing import NamedTuple

import numpy as np

from radlock.stats.compiled import kernel
from radlock.stats.sums import Floats


class Term(NamedTuple):
    """One value from 0 to 1, and how many independent trials it is worth."""

    value: float
    trials: float
    trials_if_perfect: float
    is_rate: bool


@kernel
def reach(terms: Floats, correlations: Floats, unpaired: float, tail: float, z: float, side: int) -> float:
    """How far the sum's upper limit (`side` 1) or its lower one (-1) lies from it. `z` is the normal value of `tail`.

    `terms` has a row per term: its weight, and then its `Term`. `unpaired` is the share of their variance that
    pairing does not cancel.
    """
    reaches, unseen = np.empty(len(terms)), 0.0
    for at in range(len(terms)):
        weight, value, trials, trials_if_perfect, is_rate = terms[at]
        # The share whose lower limit gives the term's limit on the side that matters.
        share = min(max(value if weight * side < 0 else 1 - value, 0.0), 1.0)
        added = z * z / trials
        wilson = (share + added / 2 - math.sqrt(added * share * (1 - share) + added**2 / 4)) / (1 + added)
        reaches[at] = weight * (share - wilson)
        # Two models that agree on every sampled patient may yet differ on others, where the scale has room.
        unseen = max(unseen, abs(weight) * (1 - tail ** (1 / trials)) * min(2 * share, 1.0))
        if not is_rate:
            # Only a rate's trials are limited by its items. Other values seem ever surer as they near perfection.
            unseen = max(unseen, abs(weight) * unpaired * (share - tail ** (1 / trials_if_perfect)))
    square = 0.0
    for first in range(len(terms)):
        for second in range(len(terms)):
            square += reaches[first] * correlations[first, second] * reaches[second]
    return max(math.sqrt(max(square, 0.0)), unseen)
