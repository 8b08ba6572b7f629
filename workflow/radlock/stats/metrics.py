"""Any metric of one finding's scores, on any selection of items, under every draw. `catalogue` lists the metrics."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from radlock.core.cached import unlocked_property
from radlock.core.errors import RadlockError
from radlock.stats import ranking, sums
from radlock.stats.catalogue import METRICS, UNIT, Metric
from radlock.stats.corrected import Corrected, Scale, Support
from radlock.stats.estimate import Estimate
from radlock.stats.intervals import Percentile, Resampling
from radlock.stats.jackknife import Jackknife, effective_patients
from radlock.stats.sums import Floats
from radlock.stats.two_rates import OfTwoRates, leaning_on, of_rates
from radlock.stats.weights import LANES, Weights, as_whole_numbers, of_items

Mask = NDArray[np.bool_]
UNLABELLED = -1


class TwoByTwo(NamedTuple):
    """The numbers of true and false positives, and of false and true negatives. They are never weighted."""

    tp: int
    fp: int
    fn: int
    tn: int


class Cut(NamedTuple):
    """One threshold, or one for the original sample and for each bootstrap draw."""

    thresholds: Floats
    on_probability: bool = False
    strict: bool = False
    """Whether an item that is exactly at the threshold is called negative."""

    @property
    def lowest_positive(self) -> Floats:
        """For each threshold, the lowest value that is called positive."""
        return np.nextafter(self.thresholds, np.inf) if self.strict else self.thresholds

    @property
    def is_redrawn(self) -> bool:
        """Whether the threshold is chosen again in each draw."""
        return len(self.thresholds) > 1


@dataclass
class Column:
    """One finding under one model and prompt."""

    scores: Floats
    labels: NDArray[np.int8]
    """1, 0 or UNLABELLED."""
    units: NDArray[np.int32]
    draws: Resampling
    probabilities: Floats | None = None
    claims_calibration: bool = True
    weights: Weights = None
    """Sampling weights, on any scale. An item's weight in a draw is its unit's count times this."""

    @unlocked_property
    def _whole_weights(self) -> Weights:
        return None if self.weights is None else as_whole_numbers(self.weights)

    @unlocked_property
    def _sorted(self) -> tuple[Any, ...]:
        labelled = np.flatnonzero(self.labels != UNLABELLED).astype(np.int32)
        order = labelled[np.argsort(-self.scores[labelled])]
        return order, self.scores[order], self.labels[order] == 1, self.units[order]

    def _steps(self, mask: Mask) -> ranking.Steps:
        order, scores, positive, units = self._sorted
        if (weights := self._whole_weights) is None:
            return ranking.find_steps(order, scores, positive, units, mask)
        # With the items in their units' place, the steps say whose weights to take.
        positives, negatives, ends, cuts, *_ = ranking.find_steps(order, scores, positive, order, mask)
        return ranking.Steps(
            self.units[positives], self.units[negatives], ends, cuts, weights[positives], weights[negatives]
        )

    def cut_values(self, cut: Cut) -> Floats:
        """Return what the threshold applies to: the probabilities or the scores."""
        return self.probabilities if cut.on_probability and self.probabilities is not None else self.scores

    def called(self, cut: Cut) -> Mask:
        """Return the items that the original sample's threshold calls positive."""
        return self.cut_values(cut) >= cut.lowest_positive[0]

    def two_by_two(self, mask: Mask, cut: Cut) -> TwoByTwo | None:
        """Count the selected items by call and label. It is None if no threshold could be chosen."""
        if np.isnan(cut.thresholds[0]):
            return None
        called = self.called(cut)
        return TwoByTwo(
            *(int((mask & call & (self.labels == label)).sum()) for call in (called, ~called) for label in (1, 0))
        )

    def measure(self, metrics: Collection[str], mask: Mask, cut: Cut | None = None) -> dict[str, Floats]:
        """Return each metric's value on the selected items, and then its value in each draw."""
        items = Items(self, mask, cut)
        return {name: items.measure(METRICS[name]) for name in metrics}

    def estimate(
        self, metrics: Collection[str], mask: Mask, cut: Cut | None = None, supports: dict[str, Support] | None = None
    ) -> dict[str, Estimate]:
        """Estimate each metric on the selected items, by the interval method that the draws were made for.

        Models can share one `supports` for the same labels, weights and mask, and so count their patients once.
        """
        items = Items(self, mask, cut, supports={} if supports is None else supports)
        return {name: items.estimate(METRICS[name]) for name in metrics}


@dataclass
class Items:
    """The items that a metric is computed on: the selected ones that have a label.

    A total or a mean is an array, which holds the value in the sample and then in each draw.
    """

    column: Column
    selected: Mask
    cut: Cut | None = None
    with_unlabelled: bool = False
    supports: dict[str, Support] = field(default_factory=dict)
    """By class, what a metric of that class rests on. No score affects it."""

    @unlocked_property
    def _mask(self) -> Mask:
        return self.selected if self.with_unlabelled else self.selected & (self.column.labels != UNLABELLED)

    @property
    def scores(self) -> Floats:
        """One score per item."""
        return self.column.scores[self._mask]

    @property
    def probabilities(self) -> Floats:
        """One probability per item, for a metric that needs them."""
        assert self.column.probabilities is not None
        return self.column.probabilities[self._mask]

    @property
    def labels(self) -> NDArray[np.int8]:
        """One label per item: 1 or 0."""
        return self.column.labels[self._mask]

    @property
    def units(self) -> ranking.Ints:
        """The number of each item's patient."""
        return self.column.units[self._mask]

    @property
    def weights(self) -> Weights:
        """The sampling weights, as whole numbers, if there are any."""
        return of_items(self.column._whole_weights, self._mask)

    @property
    def draws(self) -> Resampling:
        """How often each patient counts in each draw."""
        return self.column.draws

    @unlocked_property
    def steps(self) -> ranking.Steps:
        """The items in the order of their ROC curve."""
        return self.column._steps(self.selected)

    def mean(self, values: Floats) -> Floats:
        """Return the weighted mean of one value per item."""
        units, weights, values = self.units, self.weights, np.asarray(values, np.float64)
        if values.shape != units.shape:
            raise ValueError(f"mean takes one value for each of the {len(units)} items")
        return self.draws.sum(units, values if weights is None else values * weights) / self.draws.total(units, weights)

    def per_draw(self, statistic: Callable[[Floats], float]) -> Floats:
        """Call `statistic` with one weight per item, for the sample and for each draw. It suits any metric, slowly."""
        lanes, units, sampling = self.draws.lanes, self.units, of_items(self.column.weights, self._mask)
        sampling = np.ones(len(units)) if sampling is None else sampling
        places = (divmod(draw, LANES) for draw in range(lanes.resamples + 1))
        return np.array([statistic(lanes.counts[block, units, lane] * sampling) for block, lane in places], np.float64)

    def undefined(self) -> Floats:
        """Return the result of a metric that has no value."""
        return np.full(self.draws.resamples + 1, np.nan)

    def denoised(self, values: Floats) -> Floats:
        """Round away the noise in products of weights, which must not make a value that never varies seem to."""
        return values if self.column.weights is None else values.round(12) + 0.0

    @unlocked_property
    def _classes(self) -> tuple[Floats, Floats]:
        steps, total = self.steps, self.draws.total
        return total(steps.positives, steps.positive_weights), total(steps.negatives, steps.negative_weights)

    @unlocked_property
    def _counts(self) -> tuple[Floats, ...]:
        tp, fp = (self._called_positive(self.selected & (self.column.labels == label)) for label in (1, 0))
        return tp, fp, self._classes[0] - tp, self._classes[1] - fp

    def _called_positive(self, mask: Mask) -> Floats:
        assert self.cut
        column, thresholds = self.column, self.cut.lowest_positive
        if np.isnan(thresholds).all():
            return np.full_like(self._classes[0], np.nan)
        if (thresholds == thresholds[0]).all():
            mask = mask & column.called(self.cut)
            return self.draws.total(column.units[mask], of_items(column._whole_weights, mask))
        units, weights, draws = column.units[mask], of_items(column._whole_weights, mask), self.draws.bootstrap
        values = column.cut_values(self.cut)[mask]
        called = sums.at_or_above(draws.counts, units, weights, values, draws.pad(thresholds))
        return np.where(np.isnan(thresholds), np.nan, draws.trim(called))

    def _over(self, metric: Metric) -> "Items":
        return replace(self, with_unlabelled=True) if metric.counted_over == "all" else self

    def measure(self, metric: Metric) -> Floats:
        """Compute a metric. It is NaN where undefined and, if it reads labels, in a bootstrap draw with one class."""
        column = self.column
        has_probabilities = column.probabilities is not None and column.claims_calibration
        if metric.needs == "probability" and not (has_probabilities and self._mask.any()):
            return self.undefined()
        values = self._computed(metric)
        # An AUROC is NaN in such draws already, and is too often computed to count the classes again.
        if not isinstance(self.draws, Jackknife) and metric.counted_over != "all" and metric.shape != "auroc":
            values[1:][(self._classes[0][1:] == 0) | (self._classes[1][1:] == 0)] = np.nan
        return values

    def _computed(self, metric: Metric) -> Floats:
        threshold = float(self.cut.thresholds[0]) if self.cut else None
        arguments = self._counts if metric.needs == "threshold" else (self._over(metric),)
        try:
            with np.errstate(invalid="ignore", divide="ignore"):
                values = np.array(metric.function(threshold)(*arguments), np.float64)
        except Exception as error:  # A plug-in's code can raise anything.
            if metric.is_ours:
                raise
            raise RadlockError(f"{metric.compute} failed: {type(error).__name__}: {error}") from error
        # One value alone, or one per item, would give an interval that means nothing.
        if not metric.is_ours and (values.ndim != 1 or len(values) not in self._lengths):
            raise RadlockError(f"{metric.compute} must return an array: the value in the sample, then in each draw.")
        values[np.isinf(values)] = np.nan
        low, high = metric.range
        if values[0] < low - 1e-9 or values[0] > high + 1e-9:
            raise RadlockError(f"{metric.compute} gave {values[0]:g}, outside its range of {low:g} to {high:g}.")
        return values

    @unlocked_property
    def _lengths(self) -> set[int]:
        """The lengths of a result. The jackknife has fewer groups where its weights are written out."""
        return {len(self._classes[0]), self.draws.lanes.resamples + 1}

    @unlocked_property
    def _bootstrapped(self) -> "Items":
        return replace(self, column=replace(self.column, draws=self.draws.bootstrap))

    def estimate(self, metric: Metric) -> Estimate:
        """Estimate a metric by the interval method that the draws were made for."""
        if not isinstance(self.draws, Jackknife):
            return Percentile.of(self.measure(metric))
        corrected = self._corrected(metric)
        has_bounds = metric.range == UNIT
        if metric.needs != "threshold" or np.isnan(corrected.value) or (has_bounds and metric.shape != "two rates"):
            return corrected
        assert self.cut
        rates = self._corrected(METRICS["sensitivity"]), self._corrected(METRICS["specificity"])
        positives, negatives = (float(total[0]) for total in self._classes)
        function = of_rates(metric.function(float(self.cut.thresholds[0])), positives, negatives)
        return (OfTwoRates.made_from if has_bounds else leaning_on)(corrected, rates, function)

    def _corrected(self, metric: Metric) -> Corrected:
        assert isinstance(self.draws, Jackknife)
        support = self._over(metric)._support(metric)
        if metric.jumps or (metric.needs == "threshold" and self.cut and self.cut.is_redrawn):
            return Corrected.of_draws(self._bootstrapped.measure(metric), support, self.draws.stream)
        return Corrected.of(self.measure(metric), support, self.draws.stream)

    def _support(self, metric: Metric) -> Support:
        def of(scale: Scale, units: ranking.Ints, weights: Weights) -> Support:
            patients = round(effective_patients(self.draws.units, units, weights), 6)
            # A copy, since the units are a small part of an array that need not be kept.
            return Support(scale, patients, len(units), (units.copy(), weights))

        column = self.column
        if metric.needs == "value" and metric.shape == "rate":
            # A mean is a rate only where every score is 0 or 1.
            return of("rate", self.units, self.weights) if np.isin(self.scores, (0, 1)).all() else Support()
        if metric.range != UNIT:
            return Support()
        scale: Scale = metric.shape if metric.shape in ("rate", "auroc") else "unit"
        if metric.rests_on in ("positive", "negative", "rarer class"):
            if metric.rests_on not in self.supports:
                classes = {
                    "positive": (self.steps.positives, self.steps.positive_weights),
                    "negative": (self.steps.negatives, self.steps.negative_weights),
                }
                wanted = (of(scale, *own) for name, own in classes.items() if metric.rests_on in (name, "rarer class"))
                self.supports[metric.rests_on] = min(wanted, key=lambda support: support[:3])
            return self.supports[metric.rests_on]._replace(scale=scale)
        if column.weights is not None:
            # Enriching a sample makes a rate over both classes more precise than as many independent trials would.
            scale = "unit"
        chosen = self._mask
        if self.cut and metric.rests_on != "each item":
            called = column.called(self.cut)
            among = {"called": called, "not called": ~called, "positive or called": called | (column.labels == 1)}
            chosen = chosen & among[metric.rests_on]
        return of(scale, column.units[chosen], of_items(column._whole_weights, chosen))


def preload() -> None:
    """Load the kernels of the usual comparison, by making a tiny one, so that forks share them."""
    units = np.arange(4, dtype=np.int32)
    column = Column(np.array([0.0, 1.0, 1.0, 0.0]), np.array([0, 1, 0, 1], np.int8), units, Jackknife(4, 1, 0))
    found = column.estimate(["auroc", "mean"], np.ones(4, bool))
    Corrected.difference(*([cast(Corrected, each)] for each in found.values())).limits(0.025)
