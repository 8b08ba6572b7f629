"""Whether an estimate or a verdict is registered, amended or post hoc."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from radlock.plan.comparisons import Comparison, comparison_of
from radlock.registration.dependence import Dependence
from radlock.registration.ledger import DataMarks, same_data
from radlock.registration.records import Record


class Status(NamedTuple):
    name: str
    note: str = ""


@dataclass(frozen=True)
class Marks:
    """How the ledger knows this run's datasets and models."""

    data: dict[str, DataMarks]
    models: dict[tuple[str, str], list[str]]
    """By model and dataset."""


class History:
    """The chain's last record holds the plan that is being run."""

    def __init__(self, chain: list[Record], marks: Marks) -> None:
        self.chain = chain
        self.marks = marks
        self.versions = [Dependence(record.parsed) for record in chain]
        self.current = self.versions[-1]

    def of_estimate(self, comparison: Comparison, finding: str) -> Status:
        if self.current.plan.analyses[comparison.analysis].post_hoc:
            return Status("post-hoc", "declared post hoc in the plan")
        wanted = self.current.of_estimate(comparison, finding)
        return self._status(lambda version: version.promises_estimate(wanted, finding), comparison, finding)

    def of_hypothesis(self, name: str) -> Status:
        plan = self.current.plan
        hypothesis = plan.hypotheses[name]
        if hypothesis.post_hoc or plan.analyses[hypothesis.analysis].post_hoc:
            return Status("post-hoc", "declared post hoc in the plan")
        wanted = self.current.of_hypothesis(name)
        comparison = comparison_of(plan, hypothesis)
        return self._status(lambda version: wanted in version.hypotheses, comparison, hypothesis.finding)

    def _status(self, holds: Callable[[Dependence], bool], comparison: Comparison, finding: str) -> Status:
        # It dates from its last arrival. Otherwise one could try many versions and go back to the best.
        number = len(self.chain) - 1
        while number > 0 and holds(self.versions[number - 1]):
            number -= 1
        related, looked, computed = False, False, True
        for side in comparison.sides(self.current.plan):
            entries = [
                entry for entry in self.chain[number].seen if same_data(entry["data"], self.marks.data[side.dataset])
            ]
            model = set(self.marks.models[side.model, side.dataset])
            own = [entry for entry in entries if not model.isdisjoint(entry["model"])]
            quantity = self.current.quantity(comparison, side.subset, side.prompt, finding)
            related, looked = related or bool(entries), looked or bool(own)
            computed = computed and any(quantity in entry["quantities"] for entry in own)
        if number == 0:
            if looked:
                return Status("post-hoc", "this model had been evaluated on these data before the lock")
            return Status("registered")
        if computed:
            return Status("post-hoc", f"added or changed by amendment {number}, after it had been computed")
        return Status("amended", f"amendment {number}" + (", made after related results were seen" if related else ""))
