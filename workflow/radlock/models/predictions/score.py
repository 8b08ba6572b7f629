"""The score job of a model that gives its scores directly, such as a file of predictions."""

import pandas as pd

from radlock.core.errors import RadlockError, some
from radlock.core.faults import Faults
from radlock.core.files import read_json, write_json
from radlock.core.job import Job
from radlock.core.parquet import read_table
from radlock.datasets.cohort.records import Records
from radlock.io.fetch.fetched import checked_paths, fetched
from radlock.io.tables.fingerprints import score_fingerprints
from radlock.io.tables.ids import among
from radlock.io.tables.matching import unmatched_scores
from radlock.models.predictions.cells import Origin
from radlock.models.predictions.jobs import DirectOrder
from radlock.models.predictions.meaning import interpret, numbers_in, unscored_fault
from radlock.models.predictions.spec import Predictions
from radlock.models.scores import SCORES, Scores, write_scores
from radlock.plan.kinds import parse_model


def run(job: Job) -> None:
    """Write the model's scores of the dataset's items, or stop with every fault that its file has."""
    order = DirectOrder.of(job)
    spec = parse_model(order.model)
    findings = read_json(job.input("items") / "findings.json")
    files, dataset = checked_paths(fetched(job, "model")), order.dataset
    table = spec.module().scores(spec, files, dataset, findings)
    ids = read_table(job.input("items") / "manifest.parquet", "manifest")["id"]
    scored = table.index.to_series()
    origin = Origin(str(files[spec.role(dataset)]) if isinstance(spec, Predictions) else job.name)
    for caution in unmatched_scores(origin.name, scored, dataset, ids):
        job.say(f"Warning: {caution}")
    values = numbers_in(table)
    wanted = values[among(scored, ids).to_numpy()]
    scores = Scores(wanted, wanted if spec.claims_probabilities else None)
    if isinstance(spec, Predictions):
        uses, faults = order.uses, Faults()
        scores, counts = interpret(spec, table, ids, uses, origin, faults)
        faults.stop()
        for count in counts:
            job.say(count)
    if required := order.required:
        _require_scores(
            origin, dataset, scores.score, Records.load(job.input("cohort")), required.split, required.findings
        )
    write_scores(job.folder / SCORES, {"": scores})
    write_json(job.folder / "marks.json", sorted({*score_fingerprints(values), *score_fingerprints(wanted)}))


def _require_scores(
    origin: Origin, dataset: str, scores: pd.DataFrame, cohort: Records, split: str, findings: list[str] | None
) -> None:
    """What the estimates would refuse, hours later. None for `findings` is all of them."""
    needed = [finding for finding in cohort.labels if findings is None or finding in findings]
    if absent := [finding for finding in needed if finding not in scores]:
        raise RadlockError(
            f"{origin.name}: has no scores for {some(absent)}. "
            "Name their columns under the model's 'columns', or list the others under the analysis's 'findings'."
        )
    Faults(unscored_fault(scores[needed], cohort.items["id"][cohort.in_split(split)], dataset, origin)).stop()
