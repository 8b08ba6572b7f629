"""The sample of an analysis that has a panel, whose value is the mean of its members' values."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from radlock.analysis.inputs import Inputs
from radlock.analysis.panels.votes import references_without_each, refuse_own_votes
from radlock.analysis.sample import Measured, Sample, Selection
from radlock.core.notes import Note
from radlock.plan.panels import Panel
from radlock.plan.schema import Plan
from radlock.stats.estimate import Estimate
from radlock.stats.intervals import METHODS
from radlock.stats.metrics import Column, Mask


class PanelSample(Sample):
    """Measures a panel through its members, all on the same items and draws."""

    def __init__(self, plan: Plan, inputs: Inputs, analysis: str, dataset: str, independent: bool = False) -> None:
        super().__init__(plan, inputs, analysis, dataset, independent)
        self.panels = {name: plan.panels[name] for name in self.analysis.models if name in plan.panels}
        self._independent = independent

    def _of_members(self, inputs: Inputs) -> Sample:
        sample = Sample(self.plan.with_members(), inputs, self.name, self.dataset, self._independent)
        sample.masks = self.masks
        return sample

    @cached_property
    def members(self) -> Sample:
        """The same sample, in which each member is a model like any other."""
        return self._of_members(self.inputs)

    @cached_property
    def _voting(self) -> Panel | None:
        """The panel whose members are each scored against the vote of the others, if there is one."""
        if self.inputs.is_rehearsal:
            return None
        for name, panel in self.panels.items():
            if panel.own_vote is None:
                refuse_own_votes(self.members, name)
        return next((panel for panel in self.panels.values() if panel.own_vote == "left_out"), None)

    @cached_property
    def _without(self) -> dict[str, Sample]:
        """By member of the voting panel, the sample whose reference lacks their vote."""
        (name,) = self.panels
        return {
            member: self._of_members(replace(self.inputs, cohorts=self.inputs.cohorts | {self.dataset: records}))
            for member, records in references_without_each(self.members, name).items()
        }

    def output(self, model: str) -> dict[str, Mask]:
        """Return, by finding and over the whole cohort, the items that the model or all of its members score."""
        outputs = [Sample.output(self, each) for each in self.plan.scorers(model)]
        return {finding: np.all([each[finding] for each in outputs], axis=0) for finding in self.findings}

    def lacks(self, model: str, prompt: str, finding: str, metric: str) -> Note | None:
        """Return why the model, or the first such member, cannot give the metric, or None if all can."""
        reasons = (Sample.lacks(self, each, prompt, finding, metric) for each in self.plan.scorers(model))
        return next(filter(None, reasons), None)

    def columns(self, model: str, prompt: str, metric: str) -> dict[str, Column]:
        """Return, by finding, the scores that can give the metric. A panel has none, and so has no curve."""
        return {} if model in self.panels else self.members.columns(model, prompt, metric)

    def remarks(
        self, model: str, prompt: str, selection: Selection, findings: list[str], metric: str
    ) -> Iterator[Note]:
        """Yield that the value is a mean over members or over references, if it is."""
        if model in self.panels:
            yield Note(f"members_{self.panels[model].members_are}")
        if self._voting:
            yield Note("own_vote_left_out")

    def _measure(self, model: str, prompt: str) -> dict[str, Measured]:
        if voting := self._voting:
            # Everyone faces the same references as the members, so that a difference is not one of references.
            scored = {
                member: own if model in self.panels else model
                for member, own in voting.members.items()
                if model == own or model not in voting.members.values()
            }
            parts = {member: self._without[member].measured(each, prompt) for member, each in scored.items()}
            return self._averaged(parts, voting)
        if panel := self.panels.get(model):
            parts = {member: self.members.measured(own, prompt) for member, own in panel.members.items()}
            return self._averaged(parts, panel)
        return self.members.measured(model, prompt)

    def _averaged(self, parts: Mapping[str, dict[str, Measured]], panel: Panel) -> dict[str, Measured]:
        """A mean has no two-by-two counts, and has a threshold only if all of its parts have the same one."""
        found = {}
        for finding in self.findings:
            own = {member: each[finding] for member, each in parts.items()}
            first = next(iter(own.values()))
            values = {
                selection: {
                    metric: self._mean({member: each.values[selection][metric] for member, each in own.items()}, panel)
                    for metric in by_metric
                }
                for selection, by_metric in first.values.items()
            }
            is_shared = all(each.threshold == first.threshold for each in own.values())
            found[finding] = Measured(values, first.threshold if is_shared else None, dict.fromkeys(first.counts))
        return found

    def _mean(self, values: dict[str, Estimate], panel: Panel) -> Estimate:
        return METHODS[self.plan.bootstrap.method].of_panel(values, panel.members_are == "random" and len(values) > 1)
