"""What the ledger has on a plan's data, as far as the files at hand can tell. Nothing is evaluated."""

from contextlib import suppress

from radlock.analysis.inputs import Inputs
from radlock.analysis.ledger.sources import data_fingerprints, model_fingerprints
from radlock.analysis.ledger.survey import Survey
from radlock.analysis.pooling import pooled
from radlock.analysis.rows import RowMaker
from radlock.commands.at_hand import records_at_hand
from radlock.core.errors import RadlockError
from radlock.core.hashing import file_hash
from radlock.datasets.cohort.records import Records
from radlock.io.fetch.stage import file_fingerprints, folder_fingerprints
from radlock.io.fetch.store import Store
from radlock.io.tables.fingerprints import score_fingerprints
from radlock.models.scores import Scores
from radlock.plan.models import Model
from radlock.plan.schema import Plan
from radlock.plan.sources import File, Weights
from radlock.registration import ledger
from radlock.registration.records import Record
from radlock.registration.seen import Seen, in_words
from radlock.registration.status import Fingerprints, Pair


def earlier_looks(
    plan: Plan, chain: list[Record], store: Store, cohorts: dict[str, Records] | None = None
) -> tuple[dict[str, list[str]], list[Seen]]:
    """Return each dataset's fingerprints, and what had been seen. `cohorts` spares reading the tables again."""
    datasets = {name: spec for name, spec in plan.datasets.items() if not spec.generated}
    if cohorts is None:
        cohorts = {name: records for name, spec in datasets.items() if (records := records_at_hand(spec, store))}
    data = {
        name: data_fingerprints(spec, _fingerprints(spec.tables()[spec.label_role], store))
        for name, spec in datasets.items()
    }
    files = {name: each["files"] for name, each in data.items()}
    if not (entries := [*(entry for record in chain for entry in record.entries), *ledger.entries()]):
        return files, []
    lock = chain[0].sha256 if chain else None
    fingerprints, scores = Fingerprints(data, {}, lock=lock, study=lock), {}
    for model, dataset in (pair for pair in _evaluated(plan) if pair[1] in datasets):
        sources = {
            name: {role: _fingerprints(source, store) for role, source in plan.models[name].sources().items()}
            for name in plan.built_on(model)
        }
        fingerprints.models[model, dataset] = model_fingerprints(plan, model, dataset, sources)
        if (spec := plan.models[model]).supplies_scores:
            known_as = fingerprints.predictions[model, dataset] = list(fingerprints.models[model, dataset])
            if dataset in cohorts and (found := _scores(spec, dataset, cohorts[dataset], store)):
                scores[model, dataset] = {"": found}
                known_as += score_fingerprints(found.score)
    survey = Survey(RowMaker(plan, pooled(plan, Inputs(cohorts, scores))), chain, fingerprints, entries)
    return files, survey.seen(locked=chain[0].time if chain else "")


def advice(plan: Plan, seen: list[Seen], locked: bool) -> list[str]:
    """Return lines for the terminal on what had been seen, and what follows from it."""
    if not any(each.anything for each in seen):
        return []
    if not any(each.share == "tenth" or any(share == "tenth" for *_, share in each.unlike) for each in seen):
        outcome = "No result becomes post hoc by this. The report will say what had been seen."
    elif locked:
        outcome = "What is changed after it was computed counts as post hoc."
    else:
        outcome = "A result is post hoc if a tenth or more of its items had been evaluated under its model."
    return ["The ledger shows earlier looks at these data:", *(f"  {line}" for line in in_words(plan, seen)), outcome]


def _evaluated(plan: Plan) -> list[Pair]:
    return list(dict.fromkeys(pair for each in plan.every_analysis.values() for pair in each.needs(plan)))


def _fingerprints(source: File | Weights, store: Store) -> list[str]:
    if not isinstance(source, File):
        return folder_fingerprints(source, source.files or {})
    # A file with a hash in the plan is not read: weights are large.
    if source.sha256:
        return file_fingerprints(source, source.sha256)
    expected, path = store.expected(source), store.at_hand(source)
    return file_fingerprints(source, file_hash(path) if path else expected.value if expected else None)


def _scores(spec: Model, dataset: str, records: Records, store: Store) -> Scores | None:
    sources = {role: spec.sources()[role] for role in spec.roles_for(dataset) or spec.sources()}
    if paths := store.all_at_hand(sources):
        # `check` and the run say what is wrong with a file that cannot be read.
        with suppress(RadlockError):
            return Scores(spec.module().scores(spec, paths, dataset, list(records.labels)))
    return None
