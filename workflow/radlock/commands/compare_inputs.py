"""The tables given to `radlock compare`, read and matched."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from radlock.analysis.inputs import Inputs
from radlock.analysis.ledger.sources import data_fingerprints
from radlock.analysis.pooling import pooled
from radlock.commands.compare_panels import model_name
from radlock.commands.compare_plan import DATASET, Request, TableLike, comparison_plan
from radlock.commands.compare_scores import ScoreFiles, declared
from radlock.commands.compare_tables import LABELS, label_columns, layout_of, open_labels, open_scores
from radlock.core.errors import RadlockError, counted, some, suggest
from radlock.core.faults import Faults
from radlock.core.hashing import file_hash
from radlock.core.machine import usable_cores
from radlock.datasets.cohort.examinations import require_agreement
from radlock.datasets.cohort.records import EXAMINATION, UNSCORED_STEP, Records
from radlock.datasets.cohort.splits import in_splits
from radlock.datasets.table import read as table
from radlock.datasets.table.spec import Table
from radlock.io.tables.ids import among
from radlock.io.tables.opening import PATH_COLUMN
from radlock.io.tables.sheet import Sheet, plain_name
from radlock.models.predictions.spec import Predictions
from radlock.models.scores import Scores
from radlock.plan.case_mix import OTHER_FINDINGS
from radlock.plan.schema import Plan
from radlock.registration.ledger import fingerprints
from radlock.registration.status import Fingerprints


@dataclass(frozen=True)
class Prepared:
    """A comparison that is ready to be evaluated, with what to tell the user and the ledger."""

    plan: Plan
    inputs: Inputs
    fingerprints: Fingerprints
    hashes: dict[str, str | None]
    cautions: list[str]


def prepare(request: Request) -> Prepared:
    """Read and match the request's tables, or raise every fault that they have."""
    if not request.scores:
        raise RadlockError("Give at least one table of scores.")
    labels = open_labels(request)
    candidates = list(request.findings) or label_columns(request, labels)
    sheets = {name: _score_sheet(request, name, labels, candidates) for name in request.scores}
    choose = _named_findings if request.findings else _shared_findings
    findings, cautions = choose(request, labels, list(sheets.values()))
    # Files that cannot be read are taken at their best, so that the labels' faults are listed with theirs.
    faults, specs = Faults(), {name: _unread(name) for name in sheets}
    with faults.gathered():
        score_files = ScoreFiles(request, labels, sheets, findings)
        request, specs = score_files.completed(request), score_files.specs
    with faults.gathered():
        beside = _beside(request, labels, list(sheets.values()), findings)
        plan = comparison_plan(request, findings, beside, layout_of(request, LABELS), specs, cautions)
        spec = plan.datasets[DATASET]
        assert isinstance(spec, Table)
        records = table.read_sheet(spec, labels).sorted()
    faults.stop()
    if spec.pool:
        require_agreement(records, labels.name)
    scores = score_files.scores(plan, records.items["id"], request.common)
    records = _scored_records(request, records, scores, sheets, cautions)
    if spec.held_out:
        records = records.keep(in_splits(records.items, [spec.split, spec.held_out], labels.name), "In another split")
    if request.unit is None:
        cautions.append(
            "No unit was given, so rows are resampled. If a patient has several rows, intervals are too narrow and "
            "false gaps are common. Name the patient column with --unit."
        )
    hashes = {"labels": _hash(request.labels)} | {
        f"scores.{name}": _hash(each) for name, each in request.scores.items()
    }
    models = {(model_name(name), DATASET): fingerprints(hashes[f"scores.{name}"]) for name in scores}
    known_as = Fingerprints({DATASET: data_fingerprints(spec, fingerprints(hashes["labels"]))}, models)
    by_model = {(model_name(name), DATASET): {"": each} for name, each in scores.items()}
    inputs = pooled(plan, Inputs({DATASET: records}, by_model, usable_cores()))
    return Prepared(plan, inputs, known_as, hashes, cautions)


def _score_sheet(request: Request, model: str, labels: Sheet, findings: list[str]) -> Sheet:
    """Every model's table is held at once, so scores are kept as numbers, which take under half the room of text."""
    sheet = open_scores(request, model, declared(request, model), labels, findings)
    return sheet.with_numbers([name for name in sheet.columns if _has_more_values(labels, sheet, name)], request.id)


def _unread(model: str) -> Predictions:
    return Predictions.model_validate({"kind": "predictions", "file": model, "probabilities": True})


def _hash(given: TableLike) -> str | None:
    return None if isinstance(given, pd.DataFrame) or Path(given).is_dir() else file_hash(Path(given))


def _named_findings(request: Request, labels: Sheet, sheets: list[Sheet]) -> tuple[list[str], list[str]]:
    spelt = {plain_name(name): name for name in labels.columns}
    for name in request.findings:
        for sheet in (labels, *sheets):
            if not sheet.has(name):
                raise RadlockError(f"{sheet.name}: no column for the finding '{name}'. {suggest(name, sheet.columns)}")
        for sheet in sheets:
            if _repeats(labels, sheet, request.id, name):
                raise RadlockError(f"{sheet.name}: '{name}' repeats the labels' own values, so it is not a score.")
    return [name if name in labels.columns else spelt.get(plain_name(name), name) for name in request.findings], []


def _shared_findings(request: Request, labels: Sheet, sheets: list[Sheet]) -> tuple[list[str], list[str]]:
    others = set(map(plain_name, request.other_columns())) | {PATH_COLUMN}
    # A nested column goes by the end of its path, where that names no other.
    ends = {name: name.rpartition(".")[2] for name in labels.columns}
    names = [end if labels.named(end) == [name] else name for name, end in ends.items()]
    shared = [name for name in names if plain_name(name) not in others and all(sheet.has(name) for sheet in sheets)]
    # Files of predictions often repeat the truth or the metadata, which would score a perfect AUROC.
    copied = [name for name in shared if any(_repeats(labels, sheet, request.id, name) for sheet in sheets)]
    if not (findings := [name for name in shared if name not in copied]):
        listed = "".join(f"\n  {sheet.name}: {some(sheet.columns, 6)}" for sheet in (labels, *sheets))
        apart = f", apart from copies of the labels themselves ({some(copied)})" if copied else ""
        raise RadlockError(
            f"The labels and the scores share no column of findings{apart}. Their columns are:{listed}\n"
            "If the findings are named within rows or JSON objects, name them with --finding. If a finding's column "
            "has another name, give --layout 'NAME={merge: {FINDING: COLUMN}}'."
        )
    cautions = [f"A table of scores repeats the labels' own values, so these are not used: {some(copied)}."] * bool(
        copied
    )
    for sheet in sheets:
        used = {column for name in (*others, *shared) for column in sheet.named(name)}
        if unused := [name for name in sheet.columns if name not in used]:
            cautions.append(f"{sheet.name}: not in every table, and so not used: {some(unused)}.")
    return findings, cautions


def _beside(request: Request, labels: Sheet, sheets: list[Sheet], findings: list[str]) -> list[str]:
    """The findings that are not evaluated but count as `other_findings`, so that `--finding` changes no case mix."""
    if not (request.findings and OTHER_FINDINGS in request.case_mix()):
        return []
    unnamed = [name for name in label_columns(request, labels) if name not in findings]
    shared = [name for name in unnamed if all(sheet.has(name) for sheet in sheets)]
    return [name for name in shared if not any(_repeats(labels, sheet, request.id, name) for sheet in sheets)]


def _has_more_values(labels: Sheet, sheet: Sheet, column: str) -> bool:
    """Whether a column is plainly no copy of the labels' column of that name."""
    found = [(each, each.named(column)) for each in (labels, sheet)]
    is_single = all(len(names) == 1 and names[0] not in each.withheld for each, names in found)
    return is_single and sheet.distinct_at_first(column) > labels.distinct(column)


def _repeats(labels: Sheet, sheet: Sheet, key: str, column: str) -> bool:
    if _has_more_values(labels, sheet, column):
        return False
    ours = labels.text(column).set_axis(labels.required(key))
    ours = ours[~ours.index.duplicated()].reindex(sheet.required(key))
    return bool((ours.str.removesuffix(".0").to_numpy() == sheet.text(column).str.removesuffix(".0").to_numpy()).all())


def _scored_records(
    request: Request, records: Records, scores: dict[str, Scores], sheets: dict[str, Sheet], cautions: list[str]
) -> Records:
    ids = records.items["id"]
    records = records.keep([True] * len(ids), "In the table of labels")
    covered = pd.DataFrame({name: among(ids, each.score.index) for name, each in scores.items()})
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
    if request.pool and not request.pools_rows and not request.unlisted:
        examinations = records.items[EXAMINATION]
        if len(partial := examinations[~anywhere & examinations.isin(examinations[anywhere])].unique()):
            raise RadlockError(
                f"{some(sheet.name for sheet in sheets.values())}: no row for an image in "
                f"{counted(len(partial), 'examination')}: {some(partial)}. Add --common to leave those examinations "
                "out, or --unlisted left_out to pool their other images."
            )
    cautions.append(
        f"No model scores {counted((~anywhere).sum(), 'labelled item')}, which are left out: {some(ids[~anywhere])}."
    )
    return records.keep(anywhere, UNSCORED_STEP)
