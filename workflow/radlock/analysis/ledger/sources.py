"""The fingerprints by which the ledger knows a dataset or a model from its files."""

from collections.abc import Iterable

from radlock.core.hashing import digest
from radlock.plan.datasets import Dataset
from radlock.plan.schema import Plan
from radlock.registration import ledger


def data_fingerprints(spec: Dataset, files: Iterable[str]) -> ledger.DataFingerprints:
    """Return the fingerprints of a dataset, given those of its file of labels."""
    images = ledger.fingerprints(spec.images.sha256) if spec.images else []
    return ledger.DataFingerprints(files=sorted({*files, *images}), split=spec.split, labels=[])


def model_fingerprints(plan: Plan, model: str, dataset: str, sources: dict[str, dict[str, list[str]]]) -> list[str]:
    """Return a model's fingerprints. `sources` has those of its files, and of each model that it is built on."""
    found = {
        fingerprint for name, own in sources.items() for fingerprint in plan.models[name].fingerprints(dataset, own)
    }
    if not any(plan.models[name].sources() for name in sources):
        found.update(ledger.fingerprints(digest(plan.models[model].identity())))
    return sorted(found)
