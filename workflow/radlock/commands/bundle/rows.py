"""The rows that `--with-scores` adds: labels, groups and scores under serial numbers."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from radlock.analysis.inputs import Inputs
from radlock.commands.bundle.privacy import texts_in
from radlock.datasets.cohort.conditions import group_masks, meets
from radlock.datasets.cohort.records import WEIGHT, Records
from radlock.models.scores import Scores, read_scores, write_scores
from radlock.plan.schema import Plan


def write_rows(folder: Path, inputs: Inputs, plans: list[Plan]) -> list[tuple[str, str]]:
    """Write what the estimates need of `inputs`, which are already pooled, and return the models and datasets.

    `plans` are the registration's versions, oldest first: the verdicts of earlier ones are computed again too.
    """
    units = _unit_serials(inputs.cohorts, plans[-1])
    for dataset, records in inputs.cohorts.items():
        items = records.items
        # The rows keep their order, and with it the order in which numbers are added.
        ids = pd.Series(_serials(np.arange(len(items)), f"{dataset}-"), items["id"])
        kept = {"id": ids.to_numpy(), "unit": units[dataset], "split": items["split"]}
        kept |= {name: _coarse(items, name, plans) for name in _attributes(plans, dataset) if name in items}
        if WEIGHT in items:
            kept[WEIGHT] = items[WEIGHT]
        if plans[-1].datasets[dataset].holds_questions:
            kept |= {"form": items["form"], "question": _serials(pd.factorize(items["question"])[0])}
        replace(records, items=pd.DataFrame(kept, items.index)).save(folder / dataset)
        for model in (model for model, scored in inputs.scores if scored == dataset):
            by_prompt = {prompt: _renamed(scores, ids) for prompt, scores in inputs.scores[model, dataset].items()}
            write_scores(_scores_path(folder, model, dataset), by_prompt)
    return list(inputs.scores)


def read_rows(folder: Path, scored: list[tuple[str, str]], threads: int) -> Inputs:
    """Return what `write_rows` wrote. The names in `scored` must already be known to be a plan's."""
    cohorts = {dataset: Records.load(folder / dataset) for dataset in sorted({dataset for _, dataset in scored})}
    return Inputs(cohorts, {pair: read_scores(_scores_path(folder, *pair)) for pair in scored}, threads)


def _scores_path(folder: Path, model: str, dataset: str) -> Path:
    return folder / dataset / "scores" / f"{model}.parquet"


def _serials(numbers: Any, prefix: str = "") -> list[str]:
    """Of one width, so that they sort alike as numbers and as text."""
    return [f"{prefix}{number + 1:09}" for number in numbers]


def _unit_serials(cohorts: dict[str, Records], plan: Plan) -> dict[str, list[str]]:
    """A patient's place in the draws is that of their id in its split: among numbers if all ids are, else as text."""
    keys: dict[str, list[tuple[int, str]]] = {}
    for dataset, records in cohorts.items():
        units, spec = records.items["unit"], plan.datasets[dataset]
        digits = units.str.fullmatch("[0-9]+").to_numpy(bool)
        as_number = np.zeros(len(units), bool)
        for split in map(records.in_split, filter(None, [spec.held_out, spec.split])):
            as_number[split] = digits[split].all()
        keys[dataset] = [(int(unit) if number else -1, unit) for unit, number in zip(units, as_number, strict=True)]
    places = {key: place for place, key in enumerate(sorted(set().union(*keys.values())))}
    return {dataset: _serials(places[key] for key in own) for dataset, own in keys.items()}


def _attributes(plans: list[Plan], dataset: str) -> list[str]:
    """Those that an analysis of the dataset divides or selects by."""
    found = []
    for plan in plans:
        for analysis in (each for each in plan.analyses.values() if dataset in each.datasets):
            # An analysis names groupings in several of its fields.
            names = set(texts_in(analysis.plain()))
            groupings = {part for name in names & plan.groups.keys() for part in plan.groups[name].cross or [name]}
            found += [plan.groups[name].attribute or name for name in sorted(groupings)]
            found += [attribute for subset in analysis.subsets for attribute in plan.subsets.get(subset, {})]
    return list(dict.fromkeys(found))


def _coarse(items: pd.DataFrame, attribute: str, plans: list[Plan]) -> pd.Series:
    """Numbers that no band or condition tells apart become one, so that nobody's exact age is given away."""
    values = items[attribute]
    numbers = pd.to_numeric(values, errors="coerce")
    if not numbers.notna().equals(values.notna()):
        return values
    masks = [values.notna().to_numpy()]
    for plan in plans:
        for name, grouping in plan.groups.items():
            if not grouping.cross and (grouping.attribute or name) == attribute:
                if not grouping.edges:
                    return values
                masks += group_masks(items, plan.groups, name).values()
        masks += [meets(values, subset[attribute]) for subset in plan.subsets.values() if attribute in subset]
    # The commonest value of each class stands for it, since the least or the greatest may be one patient's.
    return values.groupby(masks).transform(lambda alike: alike.mode().iloc[0] if alike.notna().any() else alike)


def _renamed(scores: Scores, ids: pd.Series) -> Scores:
    """Without the items that are not in the cohort, and without the text of answers."""
    frames: dict[str, Any] = {}
    for name, frame in vars(scores).items():
        if isinstance(frame, pd.DataFrame):
            frame = frame[frame.index.isin(ids.index)].rename(index=ids)
            for column in frame.select_dtypes(exclude=["number", "bool"]):
                frame[column] = frame[column].mask(frame[column].notna(), "")
            frames[name] = frame
    return replace(scores, **frames)
