"""A dataset under a family of prompts. Its mean and its best prompt are measured as if each were one prompt."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd

from radlock.analysis.eligibility import unmet_rule
from radlock.analysis.inputs import Inputs
from radlock.analysis.pooling import pool_scores
from radlock.analysis.prompt_family.spec import FamilyAnalysis
from radlock.analysis.prompt_family.sweep import Sweep, Swept
from radlock.analysis.sample import Measured, Sample, Selection
from radlock.core.errors import RadlockError
from radlock.core.notes import Note
from radlock.core.spec import Invalid
from radlock.datasets.cohort.conditions import meets
from radlock.datasets.cohort.records import EXAMINATION
from radlock.models.factors import Factors
from radlock.models.scores import Scores, sigmoid
from radlock.plan.prompt_family import BEST, split_name
from radlock.plan.schema import Plan
from radlock.stats.corrected import Corrected
from radlock.stats.metrics import Column
from radlock.stats.sums import Floats


class FamilySample(Sample):
    """The items of an analysis of a family. Its intervals are the corrected ones, whichever the plan has."""

    analysis: FamilyAnalysis

    def __init__(self, plan: Plan, inputs: Inputs, analysis: str, dataset: str, independent: bool = False) -> None:
        # A percentile band over 500 prompts would need 100,000 draws.
        super().__init__(plan.with_interval("corrected"), inputs, analysis, dataset, independent)
        self.family, self.family_name = self.analysis.family(plan), self.analysis.prompts[0]
        self._swept: dict[str, Swept] = {}
        if inputs.cohorts.keys() >= plan.datasets.keys():
            known = [finding for records in inputs.cohorts.values() for finding in records.labels]
            try:
                self.analysis.check_wordings(plan, known, self.findings)
            except Invalid as error:
                raise RadlockError(f"{'.'.join(map(str, error.location))}: {error}") from None

    @cached_property
    def sweep(self) -> Sweep:
        """Who is measured and who chooses. Prompts are compared on the first subset, with all groups together."""
        subset, held_out = self.analysis.subsets[0], None
        if self.analysis.holds_out(self.plan):
            split = self._split(str(self.spec.held_out), self._stream + 2)
            conditions = [meets(split.items[name], each) for name, each in self.plan.subsets.get(subset, {}).items()]
            held_out = split, np.all([np.ones(len(split.items), bool), *conditions], axis=0)
        eligible = [finding for finding in self.findings if not unmet_rule(self, (subset, "all"), finding, "auroc")]
        return Sweep(self.evaluated, self.masks, eligible, held_out, self.plan.bootstrap.seed, self.inputs.threads)

    def vectors_of(self, model: str) -> Path | None:
        """Return the file that the model's prompts are scored from. Scores alone, as in a bundle, have none."""
        scores = (self.inputs.by_image or self.inputs).scores[model, self.dataset].get(self.family_name)
        return scores.factors if scores else None

    def swept(self, model: str) -> Swept:
        """Return the results under every prompt of a model that has vectors. They are computed once."""
        if model not in self._swept:
            for split in (self.evaluated, *(self.sweep.held_out or ())[:1]):
                self._require_output(split, model)
            scorer = partial(self._scores_under, Factors.load(Path(str(self.vectors_of(model)))))
            self._swept[model] = self.sweep.run(scorer, len(self.family.members()), self.findings)
        return self._swept[model]

    def _scores_under(self, factors: Factors, finding: str, prompts: Sequence[int]) -> Iterator[tuple[Floats, Floats]]:
        members, held_out = self.family.members(), self.sweep.held_out
        pairs = [self.family.text_places(members[prompt]) for prompt in prompts]
        for block in factors.logits(self.family_name, finding, pairs):
            ids, rows = self._as_evaluated(factors.ids, block)
            evaluated = ids.get_indexer(self.evaluated.items["id"])
            choosing = ids.get_indexer(held_out[0].items["id"]) if held_out else evaluated[:0]
            yield from ((scores[evaluated], scores[choosing]) for scores in rows)

    def _as_evaluated(self, ids: pd.Index, logits: Floats) -> tuple[pd.Index, Floats]:
        """A column per examination, if the dataset pools its images."""
        if not (self.spec.pool and self.inputs.by_image):
            return ids, logits
        examinations = self.inputs.by_image.cohorts[self.dataset].items.set_index("id")[EXAMINATION]
        frame = pd.DataFrame(logits.T, ids)
        pooled = pool_scores(Scores(frame, sigmoid(frame)), examinations, self.spec.pool).score
        return pooled.index, pooled.to_numpy().T

    def _measure(self, model: str, prompt: str) -> dict[str, Measured]:
        if not prompt:
            return super()._measure(model, prompt)
        if self.vectors_of(model):
            found = self.swept(model).best if split_name(prompt)[1] == BEST else self.swept(model).mean
        else:
            found = dict.fromkeys(self.findings, dict.fromkeys(self.masks, Corrected.undefined()))
        return {
            finding: Measured({selection: {"auroc": each} for selection, each in own.items()}, None)
            for finding, own in found.items()
        }

    def lacks(self, model: str, prompt: str, finding: str, metric: str) -> Note | None:
        """Return why there is no value: no vectors to score the prompts from, or no patients to choose the best."""
        if prompt and not self.vectors_of(model):
            return Note("family_needs_vectors")
        if split_name(prompt)[1] == BEST and not self.swept(model).chosen:
            return Note("no_best_prompt")
        return super().lacks(model, prompt, finding, metric)

    def remarks(
        self, model: str, prompt: str, selection: Selection, findings: list[str], metric: str
    ) -> Iterator[Note]:
        """Yield what the row's prompt stands for."""
        if split_name(prompt)[1] == BEST:
            yield Note("best_held_out" if self.sweep.held_out else "best_cross_fitted")
        elif prompt:
            yield Note("family_mean")

    def columns(self, model: str, prompt: str, metric: str) -> dict[str, Column]:
        """Return no scores under a family, which has no one curve to draw."""
        return {} if prompt else super().columns(model, prompt, metric)
