"""One analysis's view of one dataset: its items, groups, draws and thresholds, and each metric under them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from radlock.analysis.inputs import Inputs
from radlock.core.errors import RadlockError, counted, some, suggest
from radlock.core.notes import Note
from radlock.datasets.cohort.conditions import as_text, group_masks, meets
from radlock.datasets.cohort.records import WEIGHT, Records
from radlock.io.tables.ids import places_in
from radlock.models.scores import Scores
from radlock.plan.metrics import METRICS, Needs, needs
from radlock.plan.schema import Plan
from radlock.stats.corrected import Support
from radlock.stats.draws import unit_numbers
from radlock.stats.estimate import Estimate
from radlock.stats.intervals import resampling
from radlock.stats.metrics import UNLABELLED, Column, Cut, Mask, TwoByTwo
from radlock.stats.sums import Floats
from radlock.stats.thresholds import choose_on_grid, choose_threshold

Selection = tuple[str, str]
"""A subset and a group."""
OF_OPERATING_POINT = ("sensitivity", "specificity", "ppv", "flag_rate")
"""What is measured over all groups wherever there is a threshold, whichever metrics the plan lists."""
_OR_NEGATIVE = " If it gives no score where it flags nothing, declare 'blank: negative' or 'unlisted: negative'."


class Size(NamedTuple):
    """The numbers of items, and of the patients (units) that they come from."""

    n: int
    n_positive: int
    n_units: int
    n_positive_units: int
    n_negative_units: int


class Measured(NamedTuple):
    """One finding under one model and prompt."""

    values: dict[Selection, dict[str, Estimate]]
    """By selection, then by metric."""
    threshold: float | None
    counts: Mapping[Selection, TwoByTwo | None] = {}
    called: Mask | None = None
    """The evaluated items that the threshold calls positive."""
    cut: Cut | None = None


class Split:
    """Items that are resampled together. For a finding, an item that is not `usable` counts as unlabelled."""

    def __init__(self, plan: Plan, records: Records, keep: Mask, stream: int, usable: dict[str, Mask]) -> None:
        self.items, self.stream = records.items[keep], stream
        self.usable = {finding: mask[keep] for finding, mask in usable.items()}
        self.labels = {
            finding: column.to_numpy(np.int8, na_value=UNLABELLED)[keep] for finding, column in records.labels.items()
        }
        for finding, mask in self.usable.items():
            self.labels[finding][~mask] = UNLABELLED
        self.weights: Floats | None = self.items[WEIGHT].to_numpy(np.float64) if WEIGHT in self.items else None
        self.units, count = unit_numbers(self.items["unit"])
        self.draws = resampling(plan.bootstrap.method, count, plan.bootstrap.resamples, plan.bootstrap.seed, stream)


class Sample:
    """The items of one dataset that one analysis uses. Every model is measured on the same items and draws."""

    def __init__(self, plan: Plan, inputs: Inputs, analysis: str, dataset: str, independent: bool = False) -> None:
        """`independent` takes draws unrelated to any other dataset's, for the second term of a difference."""
        self.plan, self.inputs, self.name, self.dataset = plan, inputs, analysis, dataset
        self.analysis, self.spec, self.records = (
            plan.analyses[analysis],
            plan.datasets[dataset],
            inputs.cohorts[dataset],
        )
        self._stream = int(independent)
        available = list(self.records.labels.columns)
        self.findings = [finding for finding in self.analysis.findings or available if finding in available]
        known = [
            finding
            for name in self.analysis.datasets
            if name in inputs.cohorts
            for finding in inputs.cohorts[name].labels
        ]
        named = [
            *(self.analysis.findings or ()),
            *(threshold.named_findings() if (threshold := self.analysis.threshold) else ()),
        ]
        for finding in named if inputs.cohorts.keys() >= set(self.analysis.datasets) else ():
            if finding not in known:
                raise RadlockError(
                    f"Analysis {analysis}: the data have no finding '{finding}'. {suggest(finding, known)}"
                )
        self._measured: dict[tuple[str, str], dict[str, Measured]] = {}
        self._kept_columns: dict[tuple[str, str], dict[str, Column]] = {}
        self._sizes: dict[Any, Size] = {}
        self._places = lru_cache(maxsize=8)(self._places_of)
        self._outputs: dict[str, dict[str, Mask]] = {}
        self._supports: dict[tuple[str, Selection], dict[str, Support]] = defaultdict(dict)

    @cached_property
    def evaluated(self) -> Split:
        """The items that the estimates are over."""
        return self._split(self.spec.split, self._stream)

    @cached_property
    def chosen_on(self) -> Split:
        """The items that thresholds are chosen on, which are the evaluated ones unless some are held out."""
        if self.analysis.threshold and self.analysis.threshold.chosen_on == "held_out":
            return self._split(str(self.spec.held_out), self._stream + 2)
        return self.evaluated

    def _split(self, split: str, stream: int) -> Split:
        keep = self.records.in_split(split) & self.covered
        if not keep.any():
            raise RadlockError(f"Analysis {self.name}: no item of {self.dataset}'s split '{split}' is left to use.")
        return Split(self.plan, self.records, keep, stream, self.usable)

    @cached_property
    def usable(self) -> dict[str, Mask]:
        """By finding, over the whole cohort: every item or, under common coverage, those that every model scores."""
        everyone = np.ones(len(self.records.items), bool)
        outputs = [self.output(model) for model in self.analysis.models if self.analysis.coverage == "common"]
        return {finding: np.all([everyone, *(each[finding] for each in outputs)], axis=0) for finding in self.findings}

    @cached_property
    def covered(self) -> Mask:
        """Over the whole cohort, the items that are usable for some finding."""
        return np.any(list(self.usable.values()), axis=0) if self.usable else np.ones(len(self.records.items), bool)

    def output(self, model: str) -> dict[str, Mask]:
        """Return, by finding and over the whole cohort, the items that the model scores."""
        if model not in self._outputs:
            scores = self._scores(model)
            if absent := [finding for finding in self.findings if finding not in scores.score]:
                raise RadlockError(
                    f"Analysis {self.name}: model {model} has no scores for {some(absent)}. Name their columns under "
                    "the model's 'columns', or list the others under the analysis's 'findings'."
                )
            rows = places_in(self.records.items["id"], scores.score.index)
            # The place -1, of an item without a row, takes the False at the end.
            scored = {
                name: np.append(~np.isnan(scores.score[name].to_numpy(np.float64)), False)[rows]
                for name in self.findings
            }
            whole: Any = np.all([*scored.values()], axis=0)
            self._outputs[model] = dict.fromkeys(scored, whole) if scores.by_row else scored
        return self._outputs[model]

    def blanks(self, model: str) -> dict[str, Mask]:
        """Return, by finding and over the whole cohort, the items whose blank is read as negative, if there are any."""
        if (blank := self._scores(model).blank) is None:
            return {}
        blank = blank.reindex(index=self.records.items["id"], columns=self.findings)
        return {finding: (each == 1).to_numpy() for finding, each in blank.items()}

    def flags(self, model: str, finding: str) -> pd.Series | None:
        """Return the model's output for the finding if it is a yes or no, and otherwise None."""
        flag = self._scores(model).flag
        return None if flag is None else flag.get(finding)

    def _has_blanks(self, model: str, finding: str) -> bool:
        blank = self._scores(model).blank
        return blank is not None and finding in blank

    def _scores(self, model: str) -> Scores:
        """Under any one prompt: they all cover the same items."""
        return next(iter(self.inputs.scores[model, self.dataset].values()))

    @cached_property
    def groups(self) -> dict[str, dict[str, Mask]]:
        """By grouping, the groups that have items."""
        items = self.evaluated.items
        found = {name: group_masks(items, self.plan.groups, name) for name in self.analysis.groups}
        return {name: {label: mask for label, mask in masks.items() if mask.any()} for name, masks in found.items()}

    def groups_in(self, subset: str, grouping: str) -> list[str]:
        """Return the labels of the grouping's groups that have items in the subset."""
        return [label for label in self.groups[grouping] if self.masks[subset, label].any()]

    def reference(self, grouping: str) -> str:
        """Return the label of the group that the others are compared with: the plan's choice, or else the largest."""
        masks, declared = self.groups[grouping], self.plan.groups[grouping].reference_label(grouping)
        if declared is None and masks:
            return max(masks, key=lambda label: masks[label].sum())
        self.require_group(grouping, declared or grouping)
        return str(declared)

    def require_group(self, grouping: str, label: str) -> None:
        """Raise an error that suggests a spelling, unless the group is `all` or has items."""
        if label != "all" and label not in self.groups[grouping]:
            raise RadlockError(
                f"Analysis {self.name}: no item of {self.dataset} is in group '{label}'. "
                f"{suggest(label, self.groups[grouping])}"
            )

    @cached_property
    def masks(self) -> dict[Selection, Mask]:
        """The evaluated items of each subset and group. A subset with no item is an error."""
        items = self.evaluated.items
        everyone = np.ones(len(items), bool)
        groups = {"all": everyone} | {label: mask for masks in self.groups.values() for label, mask in masks.items()}
        masks: dict[Selection, Mask] = {}
        for subset in self.analysis.subsets:
            chosen = everyone.copy()
            for attribute, condition in self.plan.subsets.get(subset, {}).items():
                chosen &= meets(items[attribute], condition)
                if not chosen.any():
                    raise RadlockError(
                        f"Subset {subset} ({condition.describe(attribute)}) has no item of {self.dataset}, "
                        f"where the values are: {some(sorted(as_text(items[attribute]).dropna().unique()), 10)}."
                    )
            masks |= {(subset, label): chosen & mask for label, mask in groups.items()}
        return masks

    def size(self, selections: frozenset[Selection], findings: tuple[str, ...], labelled: bool = True) -> Size:
        """Count the items in any of the selections that have a label, or else an output, for any of the findings."""
        if (key := (selections, findings, labelled)) not in self._sizes:
            split, chosen = self.evaluated, self._places(selections)
            labels = np.array([split.labels[name][chosen] for name in findings]).reshape(len(findings), len(chosen))
            units, positive = split.units[chosen], (labels == 1).any(axis=0)
            used = np.ones(len(units), bool)
            if findings and labelled:
                used = (labels != UNLABELLED).any(axis=0)
            elif findings:
                used = np.any([split.usable[finding][chosen] for finding in findings], axis=0)
            parts = [units[part] for part in (used, positive, (labels == 0).any(axis=0))]
            distinct = (int(np.count_nonzero(np.bincount(part))) for part in parts)
            self._sizes[key] = Size(len(parts[0]), len(parts[1]), *distinct)
        return self._sizes[key]

    def _places_of(self, selections: frozenset[Selection]) -> NDArray[np.intp]:
        return np.flatnonzero(np.any([self.masks[selection] for selection in selections], axis=0))

    def measured(self, model: str, prompt: str) -> dict[str, Measured]:
        """Return, by finding, all that the analysis asks of one model and prompt. It is computed once, together."""
        if (model, prompt) not in self._measured:
            self._measured[model, prompt] = self._measure(model, prompt)
        return self._measured[model, prompt]

    def forget(self, model: str) -> None:
        """Free all that `measured` keeps of the model."""
        self._measured = {key: each for key, each in self._measured.items() if key[0] != model}

    def _measure(self, model: str, prompt: str) -> dict[str, Measured]:
        return self._measure_columns(model, prompt, self.analysis.all_metrics)

    def _measure_columns(self, model: str, prompt: str, metrics: list[str]) -> dict[str, Measured]:
        tuned = self.analysis.threshold and self.analysis.threshold.rule != "fixed"
        columns, masks = self._columns(self.evaluated, model, prompt), self.masks
        tuning = self._columns(self.chosen_on, model, prompt) if tuned else {}
        overall = {*metrics, *OF_OPERATING_POINT} if self.analysis.threshold else metrics

        def measure(finding: str) -> Measured:
            # Taken out, so that only the columns in hand keep their sorted copies.
            column, usable = columns.pop(finding), self.evaluated.usable[finding]
            cut = self._cut(tuning.pop(finding) if tuned else column, model, finding)
            values = {
                (subset, group): column.estimate(
                    overall if group == "all" else metrics, mask & usable, cut, self._supports[finding, (subset, group)]
                )
                for (subset, group), mask in masks.items()
            }
            for metric in (metric for metric in metrics if self.lacks(model, prompt, finding, metric)):
                for each in values.values():
                    each[metric] = each[metric].undefined()
            if not cut:
                return Measured(values, None)
            counts = {selection: column.two_by_two(mask & usable, cut) for selection, mask in masks.items()}
            return Measured(values, float(cut.thresholds[0]), counts, column.called(cut) & usable, cut)

        findings = list(columns)
        with ThreadPoolExecutor(self.inputs.threads) as pool:
            return dict(zip(findings, pool.map(measure, findings), strict=True))

    def needs(self, metric: str) -> Needs:
        """Return what the metric is computed from on this dataset."""
        return needs(metric, self.spec.holds_questions)

    def has_classes(self, metric: str) -> bool:
        """Say whether the metric sets positives against negatives."""
        return self.needs(metric) not in {"value", "answer"}

    def findings_for(self, metric: str) -> list[str]:
        """Return the findings that the metric is estimated for."""
        return self.findings

    def lacks(self, model: str, prompt: str, finding: str, metric: str) -> Note | None:
        """Return why the model's output cannot give the metric, or None if it can."""
        needed = self.needs(metric)
        if needed in {"ranking", "probability"} and self.flags(model, finding) is not None:
            return Note("only_yes_or_no", {"model": model, "metric": METRICS[metric].title})
        if needed == "probability" and not self.plan.models[model].claims_probabilities:
            return Note("no_probabilities", {"model": model})
        if needed != "threshold" and self._has_blanks(model, finding):
            return Note("only_rates", {"model": model})
        return None

    def remarks(
        self, model: str, prompt: str, selection: Selection, findings: list[str], metric: str
    ) -> Iterator[Note]:
        """Yield what a row of one model should say besides its value."""
        yield from ()

    def columns(self, model: str, prompt: str, metric: str) -> dict[str, Column]:
        """Return, by finding, the scores on the evaluated split that can give the metric."""
        found = self._columns(self.evaluated, model, prompt)
        return {name: each for name, each in found.items() if not self.lacks(model, prompt, name, metric)}

    def column(self, model: str, prompt: str, finding: str) -> Column:
        """Return one finding's scores on the evaluated split, for a caller that weights them itself."""
        if (model, prompt) not in self._kept_columns:
            self._kept_columns[model, prompt] = self._columns(self.evaluated, model, prompt)
        return self._kept_columns[model, prompt][finding]

    def _require_output(self, split: Split, model: str) -> None:
        complete = np.all([self.covered, *self.output(model).values()], axis=0)
        if self.analysis.coverage != "common" and len(unscored := split.items["id"][~complete[split.items.index]]):
            what = counted(len(unscored), "item")
            what = f"an image in {counted(len(unscored), 'examination')}" if self.spec.pool else what
            raise RadlockError(
                f"Analysis {self.name}: model {model} has no score for {what} of "
                f"{self.dataset}: {some(unscored)}. "
                "To use only the items that every model scores, set 'coverage: common'."
                + (_OR_NEGATIVE if self.plan.models[model].supplies_scores else "")
            )

    def _columns(self, split: Split, model: str, prompt: str) -> dict[str, Column]:
        self._require_output(split, model)
        scores = self.inputs.scores[model, self.dataset][prompt]
        rows = places_in(split.items["id"], scores.score.index)

        def values(frame: pd.DataFrame | None, finding: str) -> Any:
            return None if frame is None else frame[finding].to_numpy(np.float64)[rows]

        # A softmax over two prompts can be cut at a fixed value, but makes no claim to be calibrated.
        claimed = self.plan.models[model].claims_probabilities
        ranked = {finding: values(scores.score, finding) for finding in self.findings}
        return {
            finding: Column(
                ranked[finding],
                split.labels[finding],
                split.units,
                split.draws,
                ranked[finding] if scores.probability is scores.score else values(scores.probability, finding),
                claimed,
                split.weights,
            )
            for finding in self.findings
        }

    def _cut(self, column: Column, model: str, finding: str) -> Cut | None:
        if not (threshold := self.analysis.threshold):
            return None
        strict = bool(threshold.strict)
        if threshold.rule == "fixed":
            return Cut(np.array([threshold.fixed(model, finding)]), on_probability=True, strict=strict)
        if (flags := self.flags(model, finding)) is not None:
            # The model has made its choice. A rule could only undo it, by calling every item positive.
            between = (flags.min() + flags.max()) / 2 if flags.min() < flags.max() else 0.5
            return Cut(np.full(self.plan.bootstrap.resamples + 1 if threshold.redraw else 1, between))
        if not threshold.grid:
            return Cut(choose_threshold(column, threshold.rule, threshold.value, threshold.redraw))
        values = column.scores if column.probabilities is None else column.probabilities
        if (np.isfinite(values) & ((values < 0) | (values > 1)))[column.labels != UNLABELLED].any():
            raise RadlockError(
                f"Analysis {self.name}: the threshold's 'grid' runs from 0 to 1, and model {model} has scores outside "
                "that range. Leave 'grid' out."
            )
        chosen = choose_on_grid(
            replace(column, scores=values), threshold.rule, threshold.grid, strict, threshold.redraw
        )
        return Cut(chosen, on_probability=True, strict=strict)
