"""The corrected interval. docs/statistics.md states the formulas and their sources."""

import math
import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np
from scipy import special

from radlock.core.cached import unlocked_property
from radlock.stats import inference, mover
from radlock.stats.estimate import Estimate
from radlock.stats.jackknife import PowerSums, Shape, covariance, dot, shared
from radlock.stats.limits import clopper_pearson, critical_value, guarded, jeffreys, normal, unseen_share
from radlock.stats.members import Departure, Members, added_covariance
from radlock.stats.ranking import Ints
from radlock.stats.sums import Floats
from radlock.stats.tails import SMALLEST_TAIL, tail_at
from radlock.stats.weights import Weights

Scale = Literal["rate", "auroc", "unit", "any"]
"""A share of items; an AUROC; any other value from 0 to 1; or a value with no known bounds."""

# A smaller standard error is rounding.
_NOISE = 1e-11


class Support(NamedTuple):
    """What a value rests on. The default suits any function of item weights."""

    scale: Scale = "any"
    patients: float = math.inf
    """The effective number of patients among the items that count."""
    items: float = math.inf
    """The number of those items."""
    owners: tuple[Ints, Weights] | None = None
    """Each such item's patient and sampling weight, where a mean may need to know who is in several of its terms."""


@dataclass(frozen=True)
class Corrected(Estimate):
    """A jackknife variance over patients, with limits that allow for few patients and for the ends of the scale."""

    method: ClassVar[str] = "corrected"
    value: float
    changes: dict[int, Floats]
    """By independent sample, how the value changes without each patient. Their squares add up to the variance."""
    support: Support
    most_freedom: float = math.inf
    """A ceiling on the degrees of freedom, for changes that come from draws and so do not show single patients."""
    terms: tuple[tuple[float, "Corrected"], ...] = ()
    """For a combination, the measured values in it, each with its weight."""
    members: Members | None = None
    """For a value over panels whose members count as sampled. All else describes it with them held fixed."""

    @classmethod
    def of(cls, values: Floats, support: Support, sample: int = 0) -> Self:
        """Wrap a metric's result under the jackknife."""
        if np.isnan(values[0]):
            return cls.undefined()
        changes = values[1:] - values[0]
        if np.isnan(changes.sum()):
            # Without some patient there is no value. They could have moved it to the far end of its scale.
            changes[np.isnan(changes)] = np.nan if support.scale == "any" else max(values[0], 1 - values[0])
        return cls(float(values[0]), {sample: changes}, support)

    @classmethod
    def of_draws(cls, values: Floats, support: Support, sample: int = 0) -> Self:
        """Wrap a result under bootstrap draws, for a value that moves in jumps."""
        if np.isnan(values[0]):
            return cls.undefined()
        changes = values[1:] - values[0]
        changes = np.nan_to_num(changes) / math.sqrt(max(int((~np.isnan(changes)).sum()), 1))
        return cls(float(values[0]), {sample: changes}, support, max(support.patients - 1, 1))

    @classmethod
    def of_panel(cls, values: Mapping[str, Self], sampled: bool) -> Self:
        """Take the members' mean. If they count as `sampled`, their differences add to its variance."""
        mean = cls.mean(list(values.values()))
        if math.isnan(mean.value):
            return mean
        if not any(each.terms for each in values.values()):
            # The members saw the same patients, so their mean is one measured value, which rests on no more of them.
            fewest = min((each.support for each in values.values()), key=lambda support: support.patients)
            mean = replace(
                mean, terms=(), support=mean.support._replace(patients=fewest.patients, owners=fewest.owners)
            )
        if not sampled:
            return mean
        members = Members.of({name: Departure(each.value, each.changes) for name, each in values.items()})
        return replace(mean, members=members)

    @classmethod
    def linear(cls, weights: Sequence[float], terms: Sequence[Self]) -> Self:
        """Combine any terms linearly. A weighted mean keeps its terms' scale."""
        if len(terms) == 1 and weights[0] == 1:
            return terms[0]
        if any(math.isnan(term.value) for term in terms):
            return cls.undefined()
        changes: dict[int, Floats] = {}
        pairs = list(zip(weights, terms, strict=True))
        for weight, term in pairs:
            for sample, own in term.changes.items():
                changes[sample] = _plus(changes.get(sample), weight, own)
        scales, support = {term.support.scale for term in terms}, Support()
        if min(weights) > 0 and math.isclose(sum(weights), 1) and "any" not in scales:
            support = Support(
                scales.pop() if len(scales) == 1 else "unit",
                1 / sum(weight**2 / term.support.patients for weight, term in pairs),
                1 / sum(weight**2 / term.support.items for weight, term in pairs),
            )
        fixed = [(weight, term._members_fixed if term.members else term) for weight, term in pairs]
        measured = tuple((weight * inner, each) for weight, term in fixed for inner, each in term.terms or [(1, term)])
        value = _added(weight * term.value for weight, term in pairs)
        members = Members.linear(weights, [term.members for term in terms])
        return cls(value, changes, support, min(term.most_freedom for term in terms), measured, members)

    @classmethod
    def difference(cls, plus: Sequence[Self], minus: Sequence[Self]) -> Self:
        """Subtract one sum from another, combining the changes patient by patient."""
        combined = cls.linear([1.0] * len(plus) + [-1.0] * len(minus), [*plus, *minus])
        # Both sides are summed apart, so that equal sides cancel exactly.
        value = _added(term.value for term in plus) - _added(term.value for term in minus)
        return replace(combined, value=value) if minus and value != combined.value else combined

    @classmethod
    def mean(cls, terms: Sequence[Self]) -> Self:
        """Take the unweighted mean, combining the changes patient by patient."""
        combined = cls.linear([1 / len(terms)] * len(terms), terms)
        return replace(combined, value=_added(term.value for term in terms) / len(terms))

    @classmethod
    def jointly(cls, family: Sequence[Self]) -> inference.Joint:
        """Widen the intervals by a joint normal distribution with the family's covariance."""
        # A member that did not vary, yet has an interval, counts as independent of the rest.
        unvaried = [member.se < _NOISE and not member.is_constant for member in family]
        of_patients = covariance([member.changes for member in family])
        of_panels = added_covariance([(each.members, each._variance) for each in family])
        return inference.JointNormal(of_patients + of_panels + np.diag(unvaried))

    @classmethod
    def undefined(cls) -> Self:
        """Give an estimate of NaN that rests on no patients."""
        return cls(math.nan, {}, Support())

    def by_design(self) -> Self:
        """Drop the allowance for few patients from a value that did not vary, since it could not have."""
        return replace(self, support=Support()) if self.se < _NOISE else self

    @unlocked_property
    def _sums(self) -> PowerSums:
        return PowerSums.of(self.changes.values())

    @property
    def _variance(self) -> float:
        return self._sums.squares

    @unlocked_property
    def se(self) -> float:
        """The jackknife standard error, which sampled members can raise but never lower."""
        if self.members:
            return math.sqrt(max(self._variance, self.members.variance(self._variance)))
        return math.sqrt(self._variance)

    @unlocked_property
    def _members_fixed(self) -> "Corrected":
        return replace(self, members=None)

    @property
    def is_constant(self) -> bool:
        """Whether the value did not vary, and has no bounded scale from which limits could still be had."""
        return self.se < _NOISE and self.support.scale == "any" and not self._bounded_terms

    @unlocked_property
    def _bounded_terms(self) -> list[tuple[float, "Corrected"]]:
        return [(weight, term) for weight, term in self.terms if term.support.scale != "any"]

    @unlocked_property
    def _correlations(self) -> Floats:
        """Between the bounded terms. One that did not vary counts as independent of the rest."""
        terms = [term for _, term in self._bounded_terms]
        scales = [1 / term.se if term.se >= _NOISE else 0.0 for term in terms]
        if len(terms) == 2:  # Most often it is a difference, for which the general way is mostly overhead.
            between = shared(terms[0].changes, terms[1].changes) * scales[0] * scales[1]
            return np.array([[1, between], [between, 1]])
        correlations: Floats = covariance([term.changes for term in terms]) * np.outer(scales, scales)
        np.fill_diagonal(correlations, 1)
        return correlations

    @unlocked_property
    def _unpaired(self) -> float:
        """The share of the terms' variance that pairing does not cancel."""
        apart = sum(weight**2 * term._variance for weight, term in self.terms)
        return min(self._variance / apart, 1.0) if apart >= _NOISE**2 else 1.0

    @unlocked_property
    def _shape(self) -> Shape:
        if self.se < _NOISE or self._is_binomial:
            return Shape(self.most_freedom)
        shape, (scale, patients, items, _) = Shape.of(self._sums), self.support
        # Draws show no single patients. An AUROC of equal patients has no bias, and its binomial limits hold its skew.
        if self.most_freedom < math.inf or (scale == "auroc" and patients == items):
            return Shape(min(shape.freedom, self.most_freedom))
        return shape

    @property
    def _is_binomial(self) -> bool:
        scale, patients, items, _ = self.support
        return scale == "rate" and patients == items and not self.terms and self.most_freedom == math.inf

    @unlocked_property
    def _has_unequal_patients(self) -> bool:
        """Whether patients differ in their weights, or some have several items."""
        supports = [term.support for _, term in self.terms] or [self.support]
        return any(each.patients < each.items for each in supports)

    @unlocked_property
    def _different_patients(self) -> float:
        """Kish's effective number, in which a patient who has several of a mean's findings counts once."""
        owned = [(weight, term.support.owners) for weight, term in self.terms if term.support.owners]
        if self.support.scale == "any" or len(owned) < max(len(self.terms), 2) or len(self.changes) != 1:
            return self.support.patients
        shares = np.zeros(1 + max(int(units.max(initial=0)) for _, (units, _) in owned))
        for weight, (units, weights) in owned:
            own = np.bincount(units, weights, len(shares))
            shares += weight * own / own.sum()
        return min(1 / dot(shares, shares), self.support.patients)

    @property
    def _trials_if_perfect(self) -> float:
        """A patient of an unseen kind would be an error in a rate, but half of one in an AUROC: ranked at chance."""
        return self._different_patients * (2 if self.support.scale == "auroc" else 1)

    def _trials(self, widening: float = 1.0) -> float:
        """Korn and Graubard's effective sample size, for limits that are `widening` times as far as normal ones."""
        spread = self.value * (1 - self.value)
        if self._is_binomial or self.se < _NOISE or spread <= 0:
            return self._trials_if_perfect
        trials = spread / self.se**2
        # Doubt about the variance cannot make a patient count for less than one trial.
        trials = max(trials / widening**2, min(trials, self.support.patients))
        return min(trials, self.support.items) if self.support.scale == "rate" else trials

    def limits(self, tail: float) -> tuple[float, float]:
        """Give the limits that leave `tail` on each side, within 0 and 1 if the scale is bounded."""
        low, high = self.value - self._whole_reach(tail, -1), self.value + self._whole_reach(tail, 1)
        return (low, high) if self.support.scale == "any" else (max(low, 0.0), min(high, 1.0))

    def _whole_reach(self, tail: float, side: int) -> float:
        """With sampled members, their own limit. It is never nearer than the limit with them held fixed."""
        if not self.members:
            return min(self._reach(tail, side), self._reach_if_all_err(tail, side))
        reach, share = self.members.reach(self._variance, tail), self._mirrored(side)
        if self.support.scale != "any" and reach >= _NOISE and 0 < share < 1:
            # As many trials as would give a normal limit that far, so that the limit keeps to the scale.
            reach = share - jeffreys(share, share * (1 - share) * (normal(tail) / reach) ** 2, tail)
        return max(reach, self._members_fixed._whole_reach(tail, side))

    def _reach_if_all_err(self, tail: float, side: int) -> float:
        """A mean errs no more than if all its terms did at once. This keeps one tiny finding from swamping the rest."""
        if self.support.scale == "any" or not self.terms:
            return math.inf
        return sum(weight * term._reach(tail, side) for weight, term in self.terms)

    def _reach(self, tail: float, side: int) -> float:
        """How far the upper limit (`side` 1) or the lower one (-1) lies from the estimate."""
        freedom, skewness, bias = self._shape
        tail = guarded(tail) if self._has_unequal_patients else tail
        critical = critical_value(tail, freedom, side * skewness)
        # The estimate is reported as measured, so the limit on the truth's side moves out by its bias.
        offset = max(-side * bias, 0.0)
        if self.support.scale == "any":
            return max(critical * self.se + offset, self._reach_of_terms(tail, side))
        share = self._mirrored(side)
        limit = jeffreys if self.support.scale == "auroc" and share < 0.5 else clopper_pearson
        lowest = limit(share, self._trials(critical / normal(tail)), tail) - offset
        # No sample earns a better limit than a perfect sample would.
        return max(share - min(lowest, self._limit_if_perfect(tail)), 0.0)

    def _limit_if_perfect(self, tail: float) -> float:
        return 1 - unseen_share(self._trials_if_perfect, tail)

    def _mirrored(self, side: int) -> float:
        """The share whose lower limit gives this value's limit on that side."""
        return min(max(self.value if side < 0 else 1 - self.value, 0.0), 1.0)

    def _reach_of_terms(self, tail: float, side: int) -> float:
        if not self._bounded_terms:
            return 0.0
        return mover.reach(self._mover_terms, self._correlations, self._unpaired, tail, normal(tail), side)

    @unlocked_property
    def _mover_terms(self) -> Floats:
        return np.array([(weight, *term._as_term) for weight, term in self._bounded_terms])

    @unlocked_property
    def _as_term(self) -> mover.Term:
        return mover.Term(self.value, self._trials(), self._trials_if_perfect, self.support.scale == "rate")

    def p_above(self, null: float) -> float:
        """Give the tail at which the lower limit reaches `null`."""
        return self._p(null) if self.value > null else 1 - self._p(null)

    def p_below(self, null: float) -> float:
        """Give the tail at which the upper limit reaches `null`."""
        return self._p(null) if self.value < null else 1 - self._p(null)

    def p_value(self, null: float = 0.0) -> float:
        """Give twice the tail at which the nearer limit reaches `null`."""
        return 2 * self._p(null)

    def _p(self, null: float) -> float:
        """The tail, up to a half, at which a limit meets `null`."""
        distance, side = abs(null - self.value), 1 if null > self.value else -1
        least = SMALLEST_TAIL
        if self.support.scale == "any" and self.se >= _NOISE and not self.members:
            # The t limit is the usual answer, and nothing makes an interval narrower than it.
            least = max(float(special.stdtr(self._shape.freedom, -distance / self.se)), least)
        return tail_at(lambda tail: self._whole_reach(tail, side), distance, least)


def _plus(total: Floats | None, weight: float, changes: Floats) -> Floats:
    """Most weights are 1 or -1, which need no product."""
    if total is not None and weight == -1:
        return total - changes
    weighted = changes if weight == 1 else weight * changes
    return weighted if total is None else total + weighted


def _added(values: Iterable[float]) -> float:
    """Add in order, as NumPy adds the percentile method's arrays, so that both give the very same estimate."""
    return reduce(operator.add, values, 0.0)
