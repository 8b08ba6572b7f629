"""The score job of a model that gives its scores directly, such as a file of predictions."""

from radlock.core.errors import RadlockError, some
from radlock.core.files import read_json, write_json
from radlock.core.job import Job
from radlock.core.parquet import read_table
from radlock.fetch.fetched import checked_paths, fetched
from radlock.plan.model_kinds import parse_model
from radlock.score.table import SCORES, Scores, write_scores
from radlock.tabular.marks import score_marks
from radlock.tabular.sheet import among


def run(job: Job) -> None:
    spec = parse_model(job.order["model"])
    findings = read_json(job.input("items") / "findings.json")
    table = spec.module().scores(spec, checked_paths(fetched(job, "model")), job.order["dataset"], findings)
    ids = read_table(job.input("items") / "manifest.parquet", "manifest")["id"]
    wanted = table[among(table.index.to_series(), ids).to_numpy()]
    if wanted.empty:
        raise RadlockError(
            f"{job.name}: no id in the scores ({some(table.index, 2)}) is the dataset's ({some(ids, 2)})."
        )
    write_scores(job.folder / SCORES, {"": Scores(wanted, wanted if spec.claims_probabilities else None)})
    write_json(job.folder / "marks.json", sorted({*score_marks(table), *score_marks(wanted)}))
