"""`radlock lock`, `radlock amend` and `radlock register`."""

from typing import Any

from radlock.commands.at_hand import records_at_hand
from radlock.core.config import Config
from radlock.core.errors import RadlockError, counted
from radlock.core.files import write_text
from radlock.core.hashing import file_hash
from radlock.estimate.noting import data_marks
from radlock.fetch.stage import file_marks
from radlock.fetch.store import Store
from radlock.plan.schema import Plan
from radlock.plan.study import Study
from radlock.registration import ledger, registry
from radlock.registration.changes import explain
from radlock.registration.document import registration_document
from radlock.registration.records import Record, append_record, read_chain, record_path, require_unchanged


def lock(name: str) -> str:
    study = Study.find(name)
    plan, chain = study.with_local_hashes(study.read_plan()), read_chain(study)
    if chain:
        require_unchanged(study, plan, chain)
        return f"{name} is already locked, and its plan is unchanged.\nPlan SHA-256: {chain[-1].plan_sha256}"
    record = append_record(study, chain, plan, None, _seen(study, plan, chain))
    return f"Locked {name}.\n{_document(study, record)}"


def amend(name: str, reason: str) -> str:
    study = Study.find(name)
    plan, chain = study.with_local_hashes(study.read_plan()), _locked_chain(study)
    if not reason.strip():
        raise RadlockError("An amendment needs a reason.")
    if not chain[-1].changes_to(plan):
        raise RadlockError(f"{study.plan_path} does not differ from its lock, so there is nothing to amend.")
    record = append_record(study, chain, plan, reason.strip(), _seen(study, plan, chain))
    return f"Amendment {record.number} of {name}:\n{explain(record.changes)}\n{_document(study, record)}"


def register(name: str, url: str, amendment: int | None) -> str:
    study = Study.find(name)
    chain = _locked_chain(study)
    number = len(chain) - 1 if amendment is None else amendment
    if not 0 <= number < len(chain):
        raise RadlockError(f"{name} has {counted(len(chain) - 1, 'amendment')}, so there is no number {number}.")
    registry.attach(study, chain[number], url)
    return f"Attached {url} to {record_path(study, number)}."


def _locked_chain(study: Study) -> list[Record]:
    if not (chain := read_chain(study)):
        raise RadlockError(f"{study.name} is not locked. Lock it with: radlock lock {study.name}")
    return chain


def _seen(study: Study, plan: Plan, chain: list[Record]) -> list[Any]:
    store, datasets = Store(study, Config(study=study.name)), []
    for spec in plan.datasets.values():
        if not spec.generated:
            file = spec.tables()[spec.label_role]
            expected, path = store.expected(file), store.at_hand(file)
            files = file_marks(file, file_hash(path) if path else expected.value if expected else None)
            datasets.append(data_marks(files, spec.split, records_at_hand(spec, store)))
    return ledger.concerning(datasets, [entry for record in chain for entry in record.seen])


def _document(study: Study, record: Record) -> str:
    path = record_path(study, record.number)
    document = path.with_suffix(".md") if record.number else study.folder / "registration.md"
    write_text(document, registration_document(record))
    lines = [
        f"Plan SHA-256: {record.plan_sha256}",
        f"Commit {path}. To have its date attested, upload it with {document} to a registry.",
    ]
    if record.seen:
        lines.append(
            f"The ledger shows {counted(len(record.seen), 'evaluation')} of these data. "
            "What was already seen counts as post hoc."
        )
    return "\n".join(lines)
