"""Whether an estimate or a verdict is registered, amended or post hoc."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from radlock.plan.comparisons import Comparison, comparison_of
from radlock.registration.dependence import Dependence
from radlock.registration.ledger import DataMarks, same_data
from radlock.registration.records import Record

Pair = tuple[str, str]
"""A model and a dataset."""


class Status(NamedTuple):
    name: str
    note: str = ""


class Revealed(NamedTuple):
    """One side of a comparison, as the ledger names it."""

    model: str
    dataset: str
    by_terms: str
    by_items: list[str]


@dataclass(frozen=True)
class Marks:
    """How the ledger knows this run, its datasets and its models."""

    data: dict[str, DataMarks]
    models: dict[Pair, list[str]]
    pins: dict[Pair, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    """SHA-256 by address, of the pair's sources that were pinned on first use."""
    lock: str | None = None


class Evidence(NamedTuple):
    """What this machine knows that the records could not: a lock is often made before its data are at hand."""

    entries: list[Any]
    pin_times: dict[str, str]
    time: str
    """By this machine's clock, which wrote the entries but perhaps not the records."""


class History:
    """The chain's last record holds the plan that is being run."""

    def __init__(
        self, chain: list[Record], marks: Marks, evidence: Evidence, reveal: Callable[[Comparison, str], list[Revealed]]
    ) -> None:
        self.chain, self.marks, self.evidence, self.reveal = chain, marks, evidence, reveal
        self.versions = [Dependence(record.parsed) for record in chain]
        self.current = self.versions[-1]
        self.of_estimate = cache(self._of_estimate)
        self._seen_before: dict[tuple[int, str, str], tuple[bool, set[str] | None]] = {}

    def _of_estimate(self, comparison: Comparison, finding: str) -> Status:
        wanted = self.current.of_estimate(comparison, finding)
        declared = [version.estimates(finding).get(wanted) for version in self.versions]
        declared[-1] = self.current.plan.analyses[comparison.analysis].post_hoc
        return self._status(declared, self.reveal(comparison, finding))

    def of_hypothesis(self, name: str) -> Status:
        plan, wanted = self.current.plan, self.current.of_hypothesis(name)
        hypothesis = plan.hypotheses[name]
        declared = [version.hypotheses.get(wanted) for version in self.versions]
        declared[-1] = hypothesis.post_hoc or plan.analyses[hypothesis.analysis].post_hoc
        return self._status(declared, self.reveal(comparison_of(plan, hypothesis), hypothesis.finding))

    def of_audit(self, name: str, sides: list[Revealed]) -> Status:
        wanted = self.current.of_audit(name)
        versions = (
            {each.of_audit(key): audit.post_hoc for key, audit in each.plan.audits.items()} for each in self.versions
        )
        return self._status([audits.get(wanted) for audits in versions], sides)

    def _status(self, declared: list[bool | None], sides: list[Revealed]) -> Status:
        """`declared` says of each version whether it calls this post hoc, or is None where the version lacks it."""
        if any(declared):
            return Status("post-hoc", "declared post hoc in the plan")
        # It dates from its last arrival. Otherwise one could try many versions and go back to the best.
        number = max((index + 1 for index, each in enumerate(declared) if each is None), default=0)
        seen = [self._seen(number, side.model, side.dataset) for side in sides]
        if number == 0:
            if any(own is not None for _, own in seen):
                return Status(
                    "post-hoc", "this model had been evaluated on these data before they were locked or pinned"
                )
            return Status("registered")
        if all(
            own and (side.by_terms in own or own.issuperset(side.by_items))
            for side, (_, own) in zip(sides, seen, strict=True)
        ):
            return Status("post-hoc", f"added or changed by amendment {number}, after it had been computed")
        related = any(any_model for any_model, _ in seen)
        return Status("amended", f"amendment {number}" + (", made after related results were seen" if related else ""))

    def _seen(self, number: int, model: str, dataset: str) -> tuple[bool, set[str] | None]:
        """Before a record: whether any model had been evaluated on the data, and what of this one, if anything."""
        if (key := (number, model, dataset)) not in self._seen_before:
            record, data = self.chain[number], self.marks.data[dataset].copy()
            # Mending a file by amendment does not make its dataset a new one.
            data["files"] = [*data["files"], *(mark for each in self.chain for mark in each.data.get(dataset, []))]
            # A source with no hash in the plan could have been chosen at any time until it was pinned.
            pinned = max(
                (self.evidence.pin_times.get(address, "") for address in self.marks.pins[model, dataset]), default=""
            )
            # A record from the future shows that the two clocks cannot be compared.
            written = record.time if record.time <= self.evidence.time else ""
            local = [
                entry
                for entry in self.evidence.entries
                if entry["time"] < written or (entry["time"] < pinned and entry["lock"] != self.marks.lock)
            ]
            entries = [entry for entry in (*record.seen, *local) if same_data(entry["data"], data)]
            marks = set(self.marks.models[model, dataset])
            own = [entry for entry in entries if not marks.isdisjoint(entry["model"])]
            quantities = {quantity for entry in own for quantity in entry["quantities"]}
            self._seen_before[key] = bool(entries), quantities if own else None
        return self._seen_before[key]
