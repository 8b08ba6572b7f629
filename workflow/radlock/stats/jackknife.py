"""The jackknife: a value without each patient in turn, and what the changes say of its distribution."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

import numpy as np

from radlock.stats.compiled import kernel
from radlock.stats.draws import Draws, make_draws
from radlock.stats.ranking import Ints, Steps
from radlock.stats.sums import Floats
from radlock.stats.weights import LANES, Weights, times, weight_at

# More patients than this are left out in as many random groups (Kott 2001), which bounds memory.
MOST_GROUPS = 4096
# A metric with no shortcut is computed afresh for each group, so it gets fewer.
MOST_LANES = 8 * LANES - 1


@dataclass(frozen=True)
class Jackknife:
    """Stands where `Draws` does. A result holds the estimate, and then its value without each patient."""

    units: int
    resamples: int
    """For `bootstrap`."""
    seed: int
    stream: int = 0

    @property
    def bootstrap(self) -> Draws:
        """The draws for a value that moves in jumps, such as a chosen threshold, where the jackknife fails."""
        return make_draws(self.units, self.resamples, self.seed, self.stream)

    @property
    def lanes(self) -> Draws:
        """The weights written out, for any kernel that takes counts."""
        return _written_out(self.units, self.seed)

    @cached_property
    def _groups(self) -> Ints:
        return _grouped(self.units, MOST_GROUPS, self.seed)

    def total(self, units: Ints, weights: Weights) -> Floats:
        """Add up the items' weights, which are whole numbers, or count the items."""
        return _totals_without(self._groups, min(self.units, MOST_GROUPS), units, weights)

    def sum(self, units: Ints, values: Floats) -> Floats:
        """Add up one value per item."""
        return self.total(units, values)

    def auroc(self, steps: Steps) -> Floats:
        """Compute every AUROC exactly, in one pass over the sorted scores."""
        return _aurocs_without(self._groups, min(self.units, MOST_GROUPS), steps)


def dot(first: Floats, second: Floats) -> float:
    """Add up the products. With `@`, some BLAS wakes its threads, which on a busy machine takes far longer."""
    return float(np.einsum("i,i", first, second))


class PowerSums(NamedTuple):
    """The sums, over all patients, of a value's changes and of their powers."""

    changes: float
    squares: float
    cubes: float
    fourths: float

    @classmethod
    def of(cls, samples: Iterable[Floats]) -> Self:
        """Add up the changes of any number of independent samples."""
        sums = 0.0, 0.0, 0.0, 0.0
        for changes in samples:
            sums = _add_powers(changes, *sums)
        return cls(*sums)


class Shape(NamedTuple):
    """How an estimate departs from a normal one with a known variance."""

    freedom: float
    skewness: float = 0.0
    bias: float = 0.0

    @classmethod
    def of(cls, sums: PowerSums) -> Self:
        """Estimate the shape from how the value changes without each patient. Some change must differ from 0."""
        # Satterthwaite's. The 3 gives normal data as many degrees of freedom as patients.
        freedom = 3 * sums.squares**2 / sums.fourths
        # A patient who raises the value lowers it by leaving, hence the minus.
        return cls(freedom, -sums.cubes / sums.squares**1.5, sums.changes)


def covariance(family: Sequence[dict[int, Floats]]) -> Floats:
    """Give the covariance matrix of several values, from each one's changes in each independent sample."""
    found = np.zeros((len(family), len(family)))
    for sample, size in {(key, len(own)) for changes in family for key, own in changes.items()}:
        # Changes of unlike length do not pair up. Taking them as independent errs on the wide side.
        places = [at for at, changes in enumerate(family) if len(changes.get(sample, ())) == size]
        stacked = np.array([family[at][sample] for at in places])
        found[np.ix_(places, places) if len(places) < len(family) else ...] += stacked @ stacked.T
    return found


def shared(first: dict[int, Floats], second: dict[int, Floats]) -> float:
    """Give the `covariance` of two values."""
    return sum((dot(own, second[key]) for key, own in first.items() if len(second.get(key, ())) == len(own)), 0.0)


def _grouped(units: int, most: int, seed: int) -> Ints:
    order = np.arange(units) if units <= most else np.random.default_rng(seed).permutation(units)
    return (order % most).astype(np.int32)


@lru_cache(maxsize=4)
def _written_out(units: int, seed: int) -> Draws:
    groups = min(units, MOST_LANES)
    counts = np.ones((groups // LANES + 1, units, LANES), np.uint8)
    block, lane = np.divmod(_grouped(units, MOST_LANES, seed) + 1, LANES)
    counts[block, np.arange(units), lane] = 0
    return Draws(counts, groups)


# These kernels use no array method such as `sum`: loading one that does imports SciPy's linear algebra.


@kernel
def _add_powers(
    changes: Floats, total: float, squares: float, cubes: float, fourths: float
) -> tuple[float, float, float, float]:
    for change in changes:
        square = change * change
        total += change
        squares += square
        cubes += square * change
        fourths += square * square
    return total, squares, cubes, fourths


@kernel
def _totals_without(group_of: Ints, groups: int, units: Ints, weights: Weights) -> Floats:
    own, total = np.zeros(groups + 1), 0.0
    for at in range(len(units)):
        own[group_of[units[at]] + 1] += times(1.0, weight_at(weights, at))
    for each in own:
        total += each
    for group in range(groups + 1):
        own[group] = total - own[group]
    return own


@kernel
def _aurocs_without(group_of: Ints, groups: int, steps: Steps) -> Floats:
    """A pair is wrong if its negative scores higher. A wrong pair counts 2 and a tie 1.

    Leaving a group out removes the pairs of its negatives, and those of its positives with the others' negatives.
    """
    true = _totals_without(group_of, groups, steps.positives, steps.positive_weights)
    lost, own_false = np.zeros(groups + 1), np.zeros(groups + 1)
    wrong, false, true_left = 0.0, 0.0, true[0]
    done_positive = done_negative = 0
    for step in range(len(steps.ends)):
        end_positive, true_here = steps.ends[step, 0], 0.0
        # First the negatives above this step, and then those tied with it. Its positives meet the former twice.
        for end_negative in (steps.ends[step, 1], steps.ends[step, 2]):
            for at in range(done_negative, end_negative):
                group, weight = group_of[steps.negatives[at]] + 1, times(1.0, weight_at(steps.negative_weights, at))
                lost[group] += weight * (2 * true_left - true_here)
                own_false[group] += weight
                false += weight
            done_negative, true_here = end_negative, 0.0
            for at in range(done_positive, end_positive):
                group, weight = group_of[steps.positives[at]] + 1, times(1.0, weight_at(steps.positive_weights, at))
                lost[group] += weight * (false - own_false[group])
                wrong += weight * false
                true_here += weight
        done_positive, true_left = end_positive, true_left - true_here
    for at in range(done_negative, len(steps.negatives)):
        weight = times(1.0, weight_at(steps.negative_weights, at))
        own_false[group_of[steps.negatives[at]] + 1] += weight
        false += weight
    aurocs = np.empty(groups + 1)
    for group in range(groups + 1):
        twice_pairs = 2 * true[group] * (false - own_false[group])
        aurocs[group] = (twice_pairs - (wrong - lost[group])) / twice_pairs if twice_pairs > 0 else np.nan
    return aurocs


@kernel
def effective_patients(count: int, units: Ints, weights: Weights) -> float:
    """Kish's effective number: 1 over the sum of the patients' squared shares of the items' weight."""
    own, total, squares = np.zeros(count), 0.0, 0.0
    for at in range(len(units)):
        own[units[at]] += times(1.0, weight_at(weights, at))
    for each in own:
        total += each
        squares += each * each
    return total * total / squares
