"""What goes into the ledger of an evaluation."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from radlock.analysis.inputs import Inputs
from radlock.analysis.ledger.sketches import Items, ItemScores
from radlock.analysis.operating_points import places
from radlock.analysis.results import Results
from radlock.analysis.rows import RowMaker
from radlock.analysis.sample import OF_OPERATING_POINT
from radlock.core.hashing import short_digest
from radlock.datasets.cohort.records import EXAMINATION, Records
from radlock.io.tables.fingerprints import id_fingerprint
from radlock.io.tables.ids import among
from radlock.models.scores import Scores
from radlock.plan.comparisons import Comparison, comparison_of, comparisons
from radlock.plan.schema import Plan
from radlock.registration import ledger
from radlock.registration.ledger_keys import LedgerKeys
from radlock.registration.status import Fingerprints, Pair

# Of an answer's grades, those that differ from model to model.
_TELLING_GRADES = ["score", "accuracy", "iou", "rouge_l"]


class Revealed(NamedTuple):
    """One side of a comparison, as the ledger names it."""

    model: str
    dataset: str
    by_terms: str
    by_items: list[str]
    within: tuple["Revealed", ...] = ()
    """For a family of prompts, the same under each of them. A look at either is a look at the other."""
    comparison: Comparison | None = None
    """The side alone, and for no model. A description has none."""
    finding: str = ""


def portion_fingerprint(plan: Plan, model: str) -> str:
    """Return what tells a model from others in the same files."""
    return short_digest(portion) if (portion := plan.models[model].portion()) else ""


class Level:
    """Some of a dataset's items, as images or as examinations, lined up for the ledger."""

    def __init__(self, records: Records, keep: Any, evaluated_as: str, inputs: Inputs, dataset: str) -> None:
        """`evaluated_as` is the column that names each item as the estimates do."""
        self.items = Items(records.items["id"][keep], records.labels[keep])
        self.evaluated_as = records.items[evaluated_as][keep].iloc[self.items.order]
        self._inputs, self._dataset = inputs, dataset

    def scores(self, model: str) -> ItemScores | None:
        """Return a model's scores on these items, or None if there are none to know it by."""
        by_prompt = self._inputs.scores.get((model, self._dataset), {})
        scores = self.items.scores({prompt: _numbers(each) for prompt, each in by_prompt.items()})
        return scores if scores.columns else None


def levels(maker: RowMaker, dataset: str, ids: pd.Series) -> list[Level]:
    """Return the evaluated items with these ids and, under `pool`, their images: pooling makes no data look new."""
    records = maker.inputs.cohorts[dataset]
    found = [Level(records, among(records.items["id"], ids).to_numpy(), "id", maker.inputs, dataset)]
    if maker.plan.datasets[dataset].pool and (unpooled := maker.inputs.by_image):
        images = unpooled.cohorts[dataset]
        found.append(Level(images, among(images.items[EXAMINATION], ids).to_numpy(), EXAMINATION, unpooled, dataset))
    return found


def _numbers(scores: Scores) -> pd.DataFrame:
    return scores.score if scores.grades is None else scores.grades.filter(_TELLING_GRADES).astype(float)


class Revelations:
    """Names what a comparison reveals in two ways: by the plan's terms, and by the very items that it selects.

    The first survives a changed exclusion. The second survives renaming, or restating a group as a subset.
    """

    def __init__(self, maker: RowMaker) -> None:
        self.maker, self.keys = maker, LedgerKeys(maker.plan)
        self._names = cache(self._names_of)
        self._fingerprints = cache(self._fingerprints_of)
        self._ids = cache(self._ids_of)
        self._id_fingerprints = cache(self._id_fingerprints_of)

    def __call__(self, comparison: Comparison, finding: str) -> list[Revealed]:
        found = []
        for side in comparison.sides(self.maker.plan):
            # The names are the same for every model.
            alone = Comparison(
                comparison.analysis,
                comparison.metric,
                side.dataset,
                side.subset,
                "",
                side.prompt,
                grouping=comparison.grouping,
            )
            # The ledger knows a panel only by its members, whose values the report shows too.
            for model in self.maker.plan.scorers(side.model):
                parts = (replace(alone, prompt=prompt) for prompt in self.maker.plan.prompts_within(alone.prompt))
                within = tuple(
                    Revealed(model, side.dataset, *self._names(part, finding), (), part, finding) for part in parts
                )
                found.append(Revealed(model, side.dataset, *self._names(alone, finding), within, alone, finding))
        return found

    def of_analysis(self, name: str, promised: Iterable[Comparison]) -> list[Revealed]:
        """Return all that one analysis reveals, of the comparisons that a plan promises."""
        return [
            each
            for comparison in promised
            # A contrast reveals nothing that its sides do not.
            if comparison.analysis == name and len(comparison.sides(self.maker.plan)) == 1 and not comparison.gap
            for finding in ["macro", *self.maker.sample(name, comparison.dataset).findings]
            for each in self(comparison, finding)
        ]

    def _names_of(self, alone: Comparison, finding: str) -> tuple[str, list[str]]:
        fingerprints = self._fingerprints(alone.analysis, alone.dataset, alone.subset, alone.grouping, finding)
        by_items = [self.keys.quantity_on(alone, alone.prompt, finding, fingerprint) for fingerprint in fingerprints]
        return self.keys.quantity(alone, alone.subset, alone.prompt, finding), by_items

    def _fingerprints_of(self, analysis: str, dataset: str, subset: str, grouping: str, finding: str) -> list[str]:
        sample = self.maker.sample(analysis, dataset)
        ids, labels = self._ids(analysis, dataset), sample.evaluated.labels.get(finding)
        return [
            self._id_fingerprints(analysis, dataset, subset, group)
            + ("" if labels is None else id_fingerprint(ids[sample.masks[subset, group] & (labels == 1)]))
            for group in sample.groups.get(grouping, ["all"])
        ]

    def _id_fingerprints_of(self, analysis: str, dataset: str, subset: str, group: str) -> str:
        sample = self.maker.sample(analysis, dataset)
        return id_fingerprint(self._ids(analysis, dataset)[sample.masks[subset, group]])

    def _ids_of(self, analysis: str, dataset: str) -> Any:
        return self.maker.sample(analysis, dataset).evaluated.items["id"].to_numpy()


def note_evaluation(
    maker: RowMaker, fingerprints: Fingerprints, results: Results, also: Iterable[Revealed] = ()
) -> None:
    """Write an evaluation to the ledger. `also` is what it revealed besides the plan's analyses."""
    ledger.note(entries_of(maker, fingerprints, results, also))


def entries_of(
    maker: RowMaker, fingerprints: Fingerprints, results: Results, also: Iterable[Revealed] = ()
) -> list[ledger.Entry]:
    """Return what `note_evaluation` adds to the ledger, having stored the sketches that it names."""
    plan, reveal, promised = maker.plan, Revelations(maker), list(comparisons(maker.plan))
    # The report shows these rates, though the plan may not list them.
    promised += [replace(place, metric=metric) for place in places(plan) for metric in OF_OPERATING_POINT]
    revealed: dict[Pair, list[Revealed]] = defaultdict(list)
    for each in [*also, *(each for name in plan.analyses for each in reveal.of_analysis(name, promised))]:
        revealed[each.model, each.dataset] += [each, *each.within]
    verdicts: dict[Pair, dict[str, str]] = defaultdict(dict)
    for row in results.verdicts[results.verdicts["version"] == "current"].itertuples():
        comparison = comparison_of(plan, plan.hypotheses[row.hypothesis])
        for model in plan.scorers(comparison.model):
            verdicts[model, comparison.first_dataset(plan)][reveal.keys.of_hypothesis(row.hypothesis)] = row.verdict
    sketcher = _Sketcher(maker)
    return [
        ledger.Entry(
            data=fingerprints.data[dataset],
            model=fingerprints.models.get((model, dataset), []),
            quantities=sorted({each.by_terms for each in own}),
            verdicts=verdicts[model, dataset],
            lock=fingerprints.lock,
            pins={
                ledger.fingerprints(address)[0]: sha256 for address, sha256 in fingerprints.pins[model, dataset].items()
            },
            portion=portion_fingerprint(plan, model),
            name=ledger.name_in(fingerprints.study, model),
            sketches=sketcher.sketches(model, dataset),
            selections=ledger.keep(json.dumps(sorted({name for each in own for name in each.by_items})).encode()),
        )
        for (model, dataset), own in revealed.items()
        if not plan.datasets[dataset].generated
    ]


class _Sketcher:
    """Stores the sketches of each model's items and scores. Models of the same analyses share that of their items."""

    def __init__(self, maker: RowMaker) -> None:
        self.maker = maker
        self._levels = cache(self._levels_of)

    def sketches(self, model: str, dataset: str) -> list[ledger.Sketches]:
        plan = self.maker.plan
        using = tuple(name for name, each in plan.analyses.items() if (model, dataset) in each.needs(plan))
        found = []
        for level, name in self._levels(dataset, using):
            scores = level.scores(model)
            found.append(
                ledger.Sketches(items=name, scores=ledger.keep(scores.sketch().to_bytes()) if scores else None)
            )
        return found

    def _levels_of(self, dataset: str, analyses: tuple[str, ...]) -> list[tuple[Level, str]]:
        records = self.maker.inputs.cohorts[dataset]
        # An audit, or an earlier version's hypothesis, has no analysis here.
        parts = [] if analyses else [records.items["id"][records.in_split(self.maker.plan.datasets[dataset].split)]]
        for sample in (self.maker.sample(name, dataset) for name in analyses):
            parts.append(sample.evaluated.items["id"][np.any(list(sample.masks.values()), axis=0)])
        found = levels(self.maker, dataset, pd.concat(parts))
        return [(level, ledger.keep(level.items.sketch.to_bytes())) for level in found]
