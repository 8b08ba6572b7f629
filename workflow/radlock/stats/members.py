"""What sampling a panel's members adds to an estimate: Obuchowski and Rockette's variance, with Hillis's freedom.

Their analysis of variance is written here as a jackknife over members, so that it holds for any sum of panels and
single models, whether the panels share all, some or none of their members.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from radlock.stats.limits import critical_value, normal
from radlock.stats.sums import Floats


class Departure(NamedTuple):
    """A value, and by independent sample how it changes without each patient."""

    value: float
    changes: dict[int, Floats]

    @classmethod
    def linear(cls, pairs: Sequence[tuple[float, Self]]) -> Self:
        """Add up departures, each times its weight."""
        changes: dict[int, Floats] = {}
        for weight, each in pairs:
            for sample, own in each.changes.items():
                changes[sample] = changes.get(sample, 0.0) + weight * own
        return cls(sum(weight * each.value for weight, each in pairs), changes)


@dataclass(frozen=True)
class Members:
    """How each sampled member departs from their panel's mean. One name is one member, in whichever panel."""

    departures: dict[str, Departure]
    """Scaled so that their squares add up to the variance of the mean."""
    panels: frozenset[frozenset[str]]
    """The names in each panel."""

    @classmethod
    def of(cls, values: Mapping[str, Departure]) -> Self:
        """Describe one panel, given the value of each of its two or more members."""
        count = len(values)
        mean = Departure.linear([(1 / count, each) for each in values.values()])
        scale = 1 / math.sqrt(count * (count - 1))
        departures = {name: Departure.linear([(scale, each), (-scale, mean)]) for name, each in values.items()}
        return cls(departures, frozenset([frozenset(values)]))

    @classmethod
    def linear(cls, weights: Sequence[float], terms: Sequence[Self | None]) -> Self | None:
        """Describe a weighted sum of estimates, or return None if none of them has sampled members."""
        if not any(terms):
            return None
        by_name: dict[str, list[tuple[float, Departure]]] = {}
        for weight, term in zip(weights, terms, strict=True):
            for name, departure in term.departures.items() if term else ():
                by_name.setdefault(name, []).append((weight, departure))
        panels = frozenset(panel for term in terms if term for panel in term.panels)
        return cls({name: Departure.linear(pairs) for name, pairs in by_name.items()}, panels)

    @cached_property
    def between(self) -> float:
        """The variance that the spread of the members' values shows."""
        return sum(each.value**2 for each in self.departures.values())

    @cached_property
    def _counted_twice(self) -> float:
        """The part of `between` that is the luck of the patients, and so is in their variance too."""
        return sum(float(own @ own) for each in self.departures.values() for own in each.changes.values())

    def variance(self, of_patients: float) -> float:
        """Give the variance over members and patients, from that over patients with the members held fixed."""
        return self.between + max(of_patients - self._counted_twice, 0.0)

    def freedom(self, of_patients: float) -> float:
        """Give the degrees of freedom of `variance`. Panels that share no member each bring their own."""
        doubt = 0.0
        for names in self._linked():
            between = sum(self.departures[name].value ** 2 for name in sorted(names))
            doubt += between**2 / (min(len(panel) for panel in self.panels if panel <= names) - 1)
        return self.variance(of_patients) ** 2 / doubt if doubt else math.inf

    def reach(self, of_patients: float, tail: float) -> float:
        """Give the distance from the estimate to a limit: Hillis's, unless that of each source apart is greater.

        His freedom is highest just when a few members happen to look alike, so alone it covers too seldom where they
        truly differ. Giving each source its own critical value (Banerjee 1960) does not have that fault.
        """
        hillis = critical_value(tail, self.freedom(of_patients), 0.0) * math.sqrt(self.variance(of_patients))
        of_members = max(self.variance(of_patients) - of_patients, 0.0)
        apart = critical_value(tail, self.freedom(0.0), 0.0) ** 2 * of_members + normal(tail) ** 2 * of_patients
        return max(hillis, math.sqrt(apart))

    def _linked(self) -> list[frozenset[str]]:
        """The names of each set of panels that shared members join."""
        linked: list[frozenset[str]] = []
        for panel in sorted(self.panels, key=sorted):
            joined = panel.union(*(names for names in linked if names & panel))
            linked = [*(names for names in linked if not names & panel), joined]
        return linked


def added_covariance(family: Sequence[tuple[Members | None, float]]) -> Floats:
    """Give what sampled members add to the covariance of estimates, each given with its variance over patients."""
    names = sorted({name for members, _ in family if members for name in members.departures})
    loadings = np.zeros((len(family), len(names)))
    for own, (members, of_patients) in zip(loadings, family, strict=True):
        if members and members.between:
            scale = math.sqrt(max(members.variance(of_patients) - of_patients, 0.0) / members.between)
            own[:] = [scale * members.departures[name].value if name in members.departures else 0 for name in names]
    return loadings @ loadings.T
