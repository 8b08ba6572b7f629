"""An analysis's view of a dataset of questions. Its findings are tasks, and a metric applies to some of them."""

from collections.abc import Callable, Iterator
from functools import cached_property
from pkgutil import resolve_name

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from radlock.analysis.inputs import Inputs
from radlock.analysis.sample import Measured, Sample, Selection, Split
from radlock.core.errors import RadlockError, some
from radlock.core.notes import Note
from radlock.plan.metrics import METRICS
from radlock.plan.schema import Plan
from radlock.stats.answers import Flags, Graded
from radlock.stats.estimate import Estimate
from radlock.stats.metrics import UNLABELLED, Column, Mask
from radlock.stats.sums import Floats

# Columns of the grades that count answers with a fault. Each is also the code of its note.
_TROUBLES = ("parse_failure", "cut_off", "astray")


class QuestionSample(Sample):
    """A sample whose items are questions. It measures graded answers, and scores where a model gave them."""

    def __init__(self, plan: Plan, inputs: Inputs, analysis: str, dataset: str, independent: bool = False) -> None:
        super().__init__(plan, inputs, analysis, dataset, independent)
        forms = self.records.items["form"]
        # A selection can leave a task without items.
        self._forms = {task: set(forms[labels.notna()]) for task, labels in self.records.labels.items()}
        if idle := [task for task in self.findings if not self._metrics_of(task)]:
            if self.analysis.findings or idle == self.findings:
                raise RadlockError(f"Analysis {analysis}: {some(idle)} has no question that its metrics apply to.")
            self.findings = [task for task in self.findings if task not in idle]
        self._grades_cache: dict[tuple[Split, str, str], pd.DataFrame] = {}

    def _metrics_of(self, task: str) -> list[str]:
        return [metric for metric in self.analysis.all_metrics if self._forms[task] & METRICS[metric].forms]

    def findings_for(self, metric: str) -> list[str]:
        """Return the tasks that have questions of a form that the metric applies to."""
        return [task for task in self.findings if self._forms[task] & METRICS[metric].forms]

    @cached_property
    def _wanted(self) -> Mask:
        return self.records.labels[self.findings].notna().any(axis=1).to_numpy()

    def output(self, model: str) -> dict[str, Mask]:
        """Return one mask for all tasks, since a question belongs to one task and is answered or not."""
        answered = self.records.items["id"].isin(self._scores(model).score.index).to_numpy()
        return dict.fromkeys(self.findings, answered | ~self._wanted)

    def _grades(self, split: Split, model: str, prompt: str) -> pd.DataFrame:
        if (key := (split, model, prompt)) not in self._grades_cache:
            self._require_output(split, model)
            grades = self.inputs.scores[model, self.dataset][prompt].grades
            assert grades is not None
            self._grades_cache[key] = grades.reindex(split.items["id"])
        return self._grades_cache[key]

    def _values(self, split: Split, model: str, prompt: str, column: str) -> Floats:
        return self._grades(split, model, prompt).reindex(columns=[column])[column].to_numpy(np.float64)

    def _is_scored(self, split: Split, model: str, prompt: str, task: str) -> bool:
        return not np.isnan(self._values(split, model, prompt, "score")[split.labels[task] != UNLABELLED]).any()

    def _columns(self, split: Split, model: str, prompt: str) -> dict[str, Column]:
        """Of the yes-or-no tasks. Where a model gave words alone, its scores are 1 and 0."""
        score, probability = (self._values(split, model, prompt, name) for name in ("score", "probability"))
        return {
            task: Column(
                score if self._is_scored(split, model, prompt, task) else probability,
                split.labels[task],
                split.units,
                split.draws,
                probability,
                claims_calibration=False,
            )
            for task in self.findings
            if "yes_no" in self._forms[task]
        }

    def _measure(self, model: str, prompt: str) -> dict[str, Measured]:
        of_classes = [metric for metric in self.analysis.all_metrics if self.has_classes(metric)]
        found = self._measure_columns(model, prompt, of_classes) if of_classes else {}
        for task in self.findings:
            values = found.setdefault(task, Measured({selection: {} for selection in self.masks}, None)).values
            for selection, metric in ((each, metric) for each in self.masks for metric in self._metrics_of(task)):
                if not self.has_classes(metric):
                    values[selection][metric] = self._of_answers(model, prompt, self._in(selection, task), metric)
        return found

    def _in(self, selection: Selection, task: str) -> Mask:
        return self.masks[selection] & (self.evaluated.labels[task] != UNLABELLED)

    def _of_answers(self, model: str, prompt: str, mask: Mask, metric: str) -> Estimate:
        compute: Callable[[Graded], Estimate] = resolve_name(METRICS[metric].of_answers or METRICS[metric].compute)
        return compute(self._graded(model, prompt, mask, metric))

    def _graded(self, model: str, prompt: str, mask: Mask, metric: str) -> Graded:
        split, entry = self.evaluated, METRICS[metric]

        def read(name: str) -> Floats:
            column = self._labelled(model, prompt, name) if entry.labeller else name
            return self._values(split, model, prompt, column)[mask]

        def labels() -> tuple[Flags, Flags]:
            # A report's labels are stored as the bits of one number.
            is_main = self.plan.models[str(self.analysis.labeller)].labels_read.values()
            places = [at for at, main in enumerate(is_main) if main or not entry.main_labels]
            truth, said = (read(side).astype(np.int64)[:, None] for side in ("reference_labels", "answer_labels"))
            return (truth >> places & 1).astype(bool), (said >> places & 1).astype(bool)

        return Graded(split.draws, split.units[mask], metric, read, lambda: self._one_per_answer(mask)[mask], labels)

    def was_graded_for(self, metric: str) -> bool:
        """Say whether the stored grades hold what a metric reads. Those of 0.1.0 did not count a model's boxes."""
        if not (boxes := METRICS[metric].boxes):
            return True
        tables = (self._scores(model).grades for model in self.analysis.models)
        return all(grades is not None and boxes in grades for grades in tables)

    @cached_property
    def _questions(self) -> NDArray[np.intp]:
        return pd.factorize(self.evaluated.items["question"])[0]

    def _one_per_answer(self, mask: Mask) -> Mask:
        kept = np.zeros_like(mask)
        kept[np.flatnonzero(mask)[np.unique(self._questions[mask], return_index=True)[1]]] = True
        return kept

    def _labelled(self, model: str, prompt: str, name: str) -> str:
        labeller = self.plan.models[str(self.analysis.labeller)]
        if (column := f"{name}.{labeller.known_as}") not in self._grades(self.evaluated, model, prompt):
            raise RadlockError(f"Analysis {self.name}: {self.analysis.labeller} has not read the reports of {model}.")
        return column

    def lacks(self, model: str, prompt: str, finding: str, metric: str) -> Note | None:
        """Return why the model's answers cannot give the metric, or None if they can."""
        if METRICS[metric].needs == "ranking" and not self._is_scored(self.evaluated, model, prompt, finding):
            return Note("no_likelihood", {"model": model})
        if boxes := METRICS[metric].boxes:
            judged = self._values(self.evaluated, model, prompt, boxes)
            if not judged[self.evaluated.labels[finding] != UNLABELLED].any():
                return Note("no_box", {"model": model})
        return None

    def remarks(
        self, model: str, prompt: str, selection: Selection, findings: list[str], metric: str
    ) -> Iterator[Note]:
        """Yield a note for each fault among the answers that the metric reads, with their number."""
        mask = np.any([self._in(selection, task) for task in findings], axis=0)
        grades = self._grades(self.evaluated, model, prompt).reindex(columns=["answer", "score", *_TROUBLES])
        grades = grades[self._one_per_answer(mask)]
        # Where there are both, the metrics of classes read the score, and the others what was written.
        by_score = grades["score"].notna() if self.has_classes(metric) else grades["answer"].isna()
        for column in _TROUBLES:
            count = int((grades[column][by_score == (column == "astray")] == 1).sum())
            if count and metric != column and (column == "astray" or METRICS[metric].needs != "ranking"):
                yield Note(column, {"count": count})
        if (remark := METRICS[metric].remark) and len(findings) == 1:
            yield from filter(None, [resolve_name(remark)(self._graded(model, prompt, mask, metric))])
