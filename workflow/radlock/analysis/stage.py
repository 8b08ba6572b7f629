"""The estimate job."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from radlock.analysis.descriptions import models_looked_at
from radlock.analysis.earlier import earlier_verdicts
from radlock.analysis.evaluate import evaluate
from radlock.analysis.evaluation import own_folders
from radlock.analysis.inputs import Inputs
from radlock.analysis.jobs import EstimateOrder, StudyOrder
from radlock.analysis.ledger.noting import Revealed, note_evaluation
from radlock.analysis.ledger.sources import data_fingerprints, model_fingerprints
from radlock.analysis.ledger.survey import Survey
from radlock.analysis.pooling import pooled
from radlock.analysis.results import Results
from radlock.analysis.rows import RowMaker
from radlock.core.errors import RadlockError
from radlock.core.files import now, read_json, write_json
from radlock.core.job import Job
from radlock.datasets.cohort.records import Records
from radlock.io.fetch.fetched import fetched
from radlock.models.scores import SCORES, read_scores
from radlock.plan.partial import without
from radlock.plan.study import Study, parse_plan
from radlock.registration import ledger
from radlock.registration.ledger_keys import LedgerKeys
from radlock.registration.pins import pin_times
from radlock.registration.records import Record, read_chain
from radlock.registration.status import Evidence, Fingerprints, History, Pair

EVIDENCE = "evidence.json"


def run(job: Job) -> None:
    """Evaluate the plan, note that in the ledger, and write the results to the job's folder."""
    estimation = Estimation.load(job)
    evidence = estimation.gather_evidence()
    results, revealed = estimation.results(evidence, job.threads)
    # Before any result is written, so that none can be seen without a trace.
    if not StudyOrder.of(job).rehearsal:
        fingerprints = replace(
            estimation.fingerprints, study=estimation.fingerprints.study or _lock_of(job.config.study)
        )
        note_evaluation(estimation.maker, fingerprints, results, revealed)
    write_json(job.folder / EVIDENCE, evidence._asdict())
    results.save(job.folder)


def _lock_of(study: str) -> str | None:
    """An exploratory run has no chain, but its models are still those of its study."""
    with suppress(RadlockError):
        return next((record.sha256 for record in read_chain(Study(study))), None)
    return None


@dataclass(frozen=True)
class Estimation:
    """What the estimate job works from. `verify` loads the same, to compute the results again."""

    job: Job
    maker: RowMaker
    chain: list[Record]
    fingerprints: Fingerprints

    @classmethod
    def load(cls, job: Job) -> "Estimation":
        """Read the job's plan, records, cohorts and scores, with the fingerprints by which the ledger knows them."""
        order = EstimateOrder.of(job)
        plan, chain, pairs = without(parse_plan(order.plan), order.absent), order.chain, order.scored
        cohorts = {name: Records.load(job.input(f"cohort/{name}")) for name in sorted({name for _, name in pairs})}
        scores = {pair: read_scores(job.input("scores/{}/{}".format(*pair)) / SCORES) for pair in pairs}
        lock = chain[0].sha256 if chain else None
        fingerprints = Fingerprints({}, {}, lock=lock, study=lock)
        for model, dataset in pairs:
            spec, tables = plan.models[model], fetched(job, f"tables/{dataset}")
            fingerprints.data[dataset] = data_fingerprints(
                plan.datasets[dataset], tables[plan.datasets[dataset].label_role].fingerprints
            )
            sources = {name: fetched(job, f"model/{name}") for name in plan.built_on(model)}
            known_as = {name: {role: each.fingerprints for role, each in own.items()} for name, own in sources.items()}
            fingerprints.models[model, dataset] = model_fingerprints(plan, model, dataset, known_as)
            if spec.supplies_scores:
                by_scores = read_json(job.input(f"scores/{model}/{dataset}") / "marks.json")
                fingerprints.predictions[model, dataset] = [*fingerprints.models[model, dataset], *by_scores]
            used = [source for own in sources.values() for source in own.values()]
            if roles := spec.roles_for(dataset):
                # A rehearsal has no lists of ids.
                used = [source for role, source in sources[model].items() if role in roles]
            fingerprints.pins[model, dataset] = {
                key: pin for each in (*used, *tables.values()) for key, pin in each.pins.items()
            }
        inputs = replace(pooled(plan, Inputs(cohorts, scores, job.threads)), is_rehearsal=order.rehearsal)
        return cls(job, RowMaker(plan, inputs), chain, fingerprints)

    def gather_evidence(self) -> Evidence:
        """Return what this machine's ledger adds to the records. It can be published."""
        if not self.chain:
            return Evidence([], {}, now(), [], [])
        study, entries = Study(self.job.config.study), ledger.entries()
        pins = {address: sha256 for each in self.fingerprints.pins.values() for address, sha256 in each.items()}
        for entry in (entry for entry in entries if entry["lock"] == self.fingerprints.lock):
            for address, sha256 in pins.items():
                if (first := entry["pins"].get(ledger.fingerprints(address)[0], sha256)) != sha256:
                    raise RadlockError(
                        f"{address}: had the hash {first} when this registration was evaluated on {entry['time']}. "
                        f"Restore that file and {study.pins_path}, or put the new hash in the plan and amend it."
                    )
        times = {address: time for address, time in pin_times(study.pins_path).items() if address in pins}
        return self.concluded(Evidence(entries, times, now()))

    def concluded(self, evidence: Evidence) -> Evidence:
        """Return the evidence with its private entries, as 0.1.0 stored them, replaced by what follows from them."""
        if evidence.seen is not None:
            return evidence
        named = [{time for each in record.looks for time in each.times} for record in self.chain]
        consulted = set().union(*named) & {entry["time"] for entry in evidence.entries}
        latest = max([self.chain[-1].time, *evidence.pin_times.values(), *consulted])
        entries = [entry for entry in evidence.entries if entry["time"] < latest or entry["time"] in consulted]
        entries += [entry for record in self.chain for entry in record.entries]
        survey = Survey(self.maker, self.chain, self.fingerprints, entries)
        # A record from the future shows that the two clocks cannot be compared.
        written = [record.time if record.time <= evidence.time else "" for record in self.chain]
        seen = []
        for record, time, times in zip(self.chain, written, named, strict=True):
            times = times | {entry["time"] for entry in record.entries}

            def came_before(entry: Any, pair: Pair, time: str = time, times: set[str] = times) -> bool:
                # A source with no hash in the plan could have been chosen at any time until it was pinned.
                pinned = max(
                    (evidence.pin_times.get(address, "") for address in self.fingerprints.pins[pair]), default=""
                )
                unpinned = entry["time"] < pinned and entry["lock"] != self.fingerprints.lock
                return bool(entry["time"] < time or entry["time"] in times or unpinned)

            seen.append([each.model_dump() for each in survey.seen(came_before, locked=written[0])])
        return Evidence([], evidence.pin_times, evidence.time, seen, sorted(consulted))

    def results(self, evidence: Evidence, processes: int = 1) -> tuple[Results, list[Revealed]]:
        """Return the results, and what the verdicts of earlier versions and the descriptions reveal."""
        history = History(self.chain, self.concluded(evidence)) if self.chain else None
        earlier, revealed = earlier_verdicts(history, self.maker.inputs) if history else ([], [])
        plan, keys = self.maker.plan, LedgerKeys(self.maker.plan)
        for name, spec in plan.descriptions.items():
            key = keys.of_description(name)
            revealed += [Revealed(model, spec.dataset, key, [key]) for model in models_looked_at(self.maker, name)]
        results = evaluate(self.maker, history, earlier, own_folders(plan, self.job), processes=processes)
        if StudyOrder.of(self.job).rehearsal:
            results.estimates["data"] = results.verdicts["data"] = "simulated (rehearsal)"
        return results, revealed
