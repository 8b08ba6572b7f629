"""The arguments of `radlock compare`, as the plan and inputs that the engine takes."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from radlock.core.errors import RadlockError, counted, some
from radlock.core.hashing import file_hash
from radlock.core.spec import Invalid
from radlock.datasets import table
from radlock.datasets.records import ITEM_COLUMNS, Records
from radlock.estimate.noting import data_marks
from radlock.estimate.sample import Inputs
from radlock.pipeline.machine import usable_cores
from radlock.plan.datasets import Table
from radlock.plan.metrics import METRICS
from radlock.plan.schema import Plan
from radlock.plan.study import parse_plan
from radlock.registration.ledger import marks
from radlock.registration.status import Marks
from radlock.score.table import Scores
from radlock.tabular.marks import score_marks
from radlock.tabular.sheet import Sheet, plain_name

TableLike: TypeAlias = str | Path | pd.DataFrame
DATASET = "data"
ANALYSIS = "compare"


@dataclass(frozen=True)
class Request:
    labels: TableLike
    scores: dict[str, TableLike]
    id: str
    unit: str | None
    groups: list[str]
    metrics: list[str]
    threshold: float | str | None
    common: bool
    resamples: int
    seed: int


@dataclass(frozen=True)
class Prepared:
    plan: Plan
    inputs: Inputs
    marks: Marks
    hashes: dict[str, str | None]
    cautions: list[str]


def prepare(request: Request) -> Prepared:
    if not request.scores:
        raise RadlockError("Give at least one table of scores.")
    labels = _sheet(request.labels, "the labels", request.id)
    sheets = {name: _sheet(each, f"the scores of {name}", request.id) for name, each in request.scores.items()}
    groups = dict(map(_grouping, request.groups))
    if len(groups) < len(request.groups):
        raise RadlockError(f"A column is given twice among the groups: {some(request.groups)}.")
    findings, cautions = _shared_findings(request, labels, list(sheets.values()), list(groups))
    scores = {name: _scores(request, labels, sheet, findings) for name, sheet in sheets.items()}
    probabilities = {name: bool(each.min().min() >= 0 and each.max().max() <= 1) for name, each in scores.items()}
    plan = _plan(request, findings, groups, probabilities, cautions)
    spec = plan.datasets[DATASET]
    assert isinstance(spec, Table)
    records = _scored_records(request, table.read_sheet(spec, labels).sorted(), scores, sheets, cautions)
    if request.unit is None:
        cautions.append(
            "No unit was given, so rows are resampled. If a patient has several rows, intervals are too narrow and "
            "false gaps are common. Name the patient column with --unit."
        )
    hashes = {"labels": _hash(request.labels)} | {
        f"scores.{name}": _hash(each) for name, each in request.scores.items()
    }
    known_as = Marks(
        {DATASET: data_marks(marks(hashes["labels"]), "all", records)},
        {
            (name, DATASET): sorted({*marks(hashes[f"scores.{name}"]), *score_marks(each)})
            for name, each in scores.items()
        },
    )
    by_model = {
        (name, DATASET): {"": Scores(each, each if probabilities[name] else None)} for name, each in scores.items()
    }
    return Prepared(plan, Inputs({DATASET: records}, by_model, usable_cores()), known_as, hashes, cautions)


def _sheet(given: TableLike, name: str, key: str) -> Sheet:
    if isinstance(given, pd.DataFrame):
        return Sheet.of(name, given.reset_index() if given.index.name == key and key not in given else given)
    return Sheet.read(Path(given), key)


def _hash(given: TableLike) -> str | None:
    return None if isinstance(given, pd.DataFrame) else file_hash(Path(given))


def _grouping(argument: str) -> tuple[str, dict[str, Any]]:
    match = re.fullmatch(r"(.+):([-+\d., e]+)", argument)
    return (match[1], {"edges": [edge.strip() for edge in match[2].split(",")]}) if match else (argument, {})


def _shared_findings(
    request: Request, labels: Sheet, sheets: list[Sheet], groups: list[str]
) -> tuple[list[str], list[str]]:
    others = {plain_name(name) for name in (request.id, request.unit or "", *groups)}
    candidates = [name for name in labels.columns if plain_name(name) not in others]
    findings = [name for name in candidates if all(sheet.has(name) for sheet in sheets)]
    if not findings:
        listed = "\n".join(f"  {sheet.name}: {some(sheet.columns, 6)}" for sheet in (labels, *sheets))
        raise RadlockError(f"The labels and the scores share no column of findings. Their columns are:\n{listed}")
    used = {*others, *map(plain_name, findings)}
    unused = {sheet.name: [name for name in sheet.columns if plain_name(name) not in used] for sheet in sheets}
    return findings, [
        f"{name}: not in every table, and so not used: {some(columns)}." for name, columns in unused.items() if columns
    ]


def _scores(request: Request, labels: Sheet, sheet: Sheet, findings: list[str]) -> pd.DataFrame:
    ids = sheet.ids(request.id)
    if (unmatched := ~ids.isin(labels.text(request.id))).any():
        raise sheet.error(request.id, unmatched, f"not in {labels.name}.")
    scores = pd.DataFrame({finding: sheet.scores(finding) for finding in findings})
    for finding in () if request.common else findings:
        if (empty := scores[finding].isna()).any():
            raise sheet.error(
                finding,
                empty,
                f"no score (empty or NaN) for {some(ids[empty])}. To leave such items out, add --common.",
            )
    return scores.set_axis(pd.Index(ids))


def _scored_records(
    request: Request, records: Records, scores: dict[str, pd.DataFrame], sheets: dict[str, Sheet], cautions: list[str]
) -> Records:
    ids = records.items["id"]
    records = records.keep([True] * len(ids), "In the table of labels")
    covered = pd.DataFrame({name: ids.isin(each.index) for name, each in scores.items()})
    anywhere = covered.any(axis=1)
    for name in () if request.common else scores:
        if len(lacking := ids[anywhere & ~covered[name]]):
            raise RadlockError(
                f"{sheets[name].name}: lacks {counted(len(lacking), 'item')} that another model scores: "
                f"{some(lacking)}. "
                "To use only the items that every model scores, add --common."
            )
    if anywhere.all() or request.common:
        return records
    cautions.append(
        f"No model scores {counted((~anywhere).sum(), 'labelled item')}, which are left out: {some(ids[~anywhere])}."
    )
    return records.keep(anywhere, "Scored by no model")


def _threshold(request: Request, probabilities: dict[str, bool], cautions: list[str]) -> Any:
    given = request.threshold
    if given is None and any(METRICS[name].needs == "threshold" for name in request.metrics if name in METRICS):
        if not all(probabilities.values()):
            raise RadlockError("Some scores are outside 0 to 1, so these metrics need a --threshold.")
        cautions.append("No threshold was given, so scores of 0.5 and above are called positive.")
        return 0.5
    if not isinstance(given, str) or not given[:1].isalpha():
        return given
    rule, _, target = given.partition(":")
    return {"rule": rule, "value": target or None, "chosen_on": "evaluated"}


def _plan(
    request: Request, findings: list[str], groups: dict[str, Any], probabilities: dict[str, bool], cautions: list[str]
) -> Plan:
    attributes = {f"{column}_" if column in ITEM_COLUMNS else column: column for column in groups}
    dataset = {
        "kind": "table",
        "table": "labels",
        "id": request.id,
        "unit": request.unit,
        "findings": findings,
        "attributes": attributes,
    }
    analysis = {
        "dataset": DATASET,
        "models": list(request.scores),
        "groups": list(groups),
        "metrics": request.metrics,
        "findings": findings,
        "threshold": _threshold(request, probabilities, cautions),
        "coverage": "common" if request.common else "all",
    }
    plan = {
        "format": 1,
        "title": f"Comparison of {some(request.scores)}",
        "prior_knowledge": "Not declared.",
        "datasets": {DATASET: dataset},
        "models": {
            name: {"kind": "predictions", "file": name, "probabilities": each} for name, each in probabilities.items()
        },
        "groups": {column: {**groups[column], "attribute": attribute} for attribute, column in attributes.items()},
        "bootstrap": {"resamples": request.resamples, "seed": request.seed},
        "analyses": {ANALYSIS: analysis},
    }
    try:
        parsed = parse_plan(plan)
    except Invalid as problem:
        names = [part for part in problem.location if isinstance(part, str) and part != "[key]"]
        raise RadlockError(f"{names[-1] if names else 'compare'}: {problem}") from None
    if parsed.bootstrap.shortfall((1 - parsed.bootstrap.level) / 2, 1):
        cautions.append(f"{request.resamples} resamples are too few for the intervals' ends to be stable.")
    return parsed
