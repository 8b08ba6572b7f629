"""The estimate job."""

from radlock.core.files import read_json
from radlock.core.job import Job
from radlock.datasets.records import Records
from radlock.estimate.earlier import earlier_verdicts
from radlock.estimate.evaluate import evaluate
from radlock.estimate.noting import data_marks, note_evaluation
from radlock.estimate.results import Results
from radlock.estimate.sample import Inputs
from radlock.fetch.fetched import fetched
from radlock.plan.models import Predictions
from radlock.plan.schema import Plan
from radlock.plan.study import parse_plan
from radlock.registration.records import Record
from radlock.registration.status import History, Marks
from radlock.score.table import SCORES, read_scores


def run(job: Job) -> None:
    plan, marks, results = compute(job)
    # Before any result is written, so that none can be seen without a trace.
    if not job.order["rehearsal"]:
        note_evaluation(plan, marks, results)
    results.save(job.folder)


def compute(job: Job) -> tuple[Plan, Marks, Results]:
    plan = parse_plan(job.order["plan"])
    pairs = [(model, dataset) for model, dataset in job.order["scored"]]
    cohorts = {
        dataset: Records.load(job.input(f"cohort/{dataset}")) for dataset in sorted({dataset for _, dataset in pairs})
    }
    scores = {
        (model, dataset): read_scores(job.input(f"scores/{model}/{dataset}") / SCORES) for model, dataset in pairs
    }
    inputs = Inputs(cohorts, scores, job.threads)
    data = {}
    for name, records in cohorts.items():
        spec = plan.datasets[name]
        data[name] = data_marks(fetched(job, f"tables/{name}")[spec.label_role].marks, spec.split, records)
    marks = Marks(data, {pair: _model_marks(job, plan, *pair) for pair in pairs})
    chain = [Record.model_validate(record) for record in job.order["chain"]]
    history = History(chain, marks) if chain else None
    results = evaluate(plan, inputs, history, earlier_verdicts(history, inputs) if history else ())
    if job.order["rehearsal"]:
        results.estimates["data"] = results.verdicts["data"] = "simulated (rehearsal)"
    return plan, marks, results


def _model_marks(job: Job, plan: Plan, model: str, dataset: str) -> list[str]:
    spec, sources = plan.models[model], fetched(job, f"model/{model}")
    roles = [spec.role(dataset)] if isinstance(spec, Predictions) else list(sources)
    of_scores = [] if spec.takes_prompts else read_json(job.input(f"scores/{model}/{dataset}") / "marks.json")
    return sorted({*of_scores, *(mark for role in roles for mark in sources[role].marks)})
