"""The results, with the ways to pick their rows and the names that every output shares."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from radlock.analysis.counts import HELD_OUT, smallest_group
from radlock.analysis.disclosure.folding import folding_notes, without_small_groups
from radlock.analysis.results import Results
from radlock.analysis.table import VS, uses_labels
from radlock.core.notes import SEPARATOR
from radlock.plan.analyses import POOLED, Analysis
from radlock.plan.overlap import training_overlap
from radlock.plan.partial import without
from radlock.plan.prose import threshold_words
from radlock.plan.schema import Plan
from radlock.report.cells import blurring, hiding
from radlock.report.registration import Registration
from radlock.report.words import capital, group_words, item_word, listed, minus, spaced, subset_words

OVERLAP = "trained on this dataset"
MOST_MODELS = 8
"""Figures and the report's main part show an analysis's first models, as many as there are colours."""


@dataclass(frozen=True, eq=False)
class View:
    """All that the tables, the figures and the page are made from."""

    registered: Plan
    results: Results
    rehearsal: bool = False
    exploratory: bool = False
    absent: dict[str, list[str]] = field(default_factory=dict)
    """The optional datasets and models that were not supplied."""
    folders: dict[str, Path] = field(default_factory=dict)
    """By analysis, the folder of the job that its kind added. What is there may count few patients."""
    registration: Registration = field(default_factory=Registration)
    """The tables job is told only its chain and evidence, so no table may depend on the rest."""
    example_folder: Path | None = None
    """Where the report job keeps its example images."""

    @cached_property
    def plan(self) -> Plan:
        """What was carried out."""
        return without(self.registered, self.absent)

    @cached_property
    def analyses(self) -> dict[str, Analysis]:
        """In the order of reading: those that carry hypotheses first, and post hoc ones last."""
        tested = [hypothesis.analysis for hypothesis in self.plan.hypotheses.values()]
        names = sorted(dict.fromkeys([*tested, *self.plan.analyses]), key=self.is_post_hoc)
        return {name: self.plan.analyses[name] for name in names}

    def heading(self, analysis: str) -> str:
        """Return the title of a part about the analysis. A study's only analysis needs none."""
        if len(self.analyses) == 1:
            return ""
        return f"Analysis: {spaced(analysis)}" + (" (post hoc)" if self.is_post_hoc(analysis) else "")

    @cached_property
    def verdicts(self) -> dict[tuple[str, str], Any]:
        """The rows of the verdicts, by hypothesis and version."""
        return {(str(row.hypothesis), str(row.version)): row for row in self.results.verdicts.itertuples()}

    @cached_property
    def has_several_datasets(self) -> bool:
        """Whether a result must say which dataset it is on."""
        return len({name for each in self.analyses.values() for name in each.datasets}) > 1

    def compares_datasets(self, row: Any) -> bool:
        """Tell whether the row's analysis has several datasets, so that `setting` names the row's."""
        return len(self.analyses[row.analysis].datasets) > 1

    def has_counts(self, analysis: str) -> bool:
        """Tell whether the analysis sets a threshold on scores, and so has two-by-two counts."""
        spec = self.analyses[analysis]
        return bool(spec.threshold) and not self.asks_questions(spec.dataset)

    def operating_points(self, analysis: str) -> list[Any]:
        """Return each model's rates at its threshold, for the analysis's first dataset, subset and prompt."""
        spec = self.analyses[analysis]
        place, prompts = (analysis, spec.dataset, spec.subsets[0]), {"", *spec.prompts[:1]}
        rows = self.results.operating_points.itertuples()
        return [row for row in rows if (row.analysis, row.dataset, row.subset) == place and row.prompt in prompts]

    @cached_property
    def shareable(self) -> "View":
        """The view that the page, the figures and `tables/` are made from. It has no group of a few patients."""
        return replace(self, results=without_small_groups(self.plan, self.results))

    @cached_property
    def fewest_shown(self) -> int | None:
        """The fewest patients that the report shows a number for, whether by the plan or by default."""
        return max(filter(None, (smallest_group(self.plan, name) for name in self.plan.datasets)), default=None)

    def about(self, table: str, row: Any, column: str) -> int | None:
        """Return a count in a row of the `cohort` or the `flow`: the exact one, or else the coarse one, or None."""
        exact = getattr(row, column)
        return self._blurred.get((table, row.Index, column)) if pd.isna(exact) else int(exact)

    def count(self, table: str, row: Any, column: str) -> str:
        """Print that count: `2,671`, `about 2,700` or `hidden`."""
        if (count := self.about(table, row, column)) is None:
            return hiding()
        return blurring(f"about {count:,}") if pd.isna(getattr(row, column)) else f"{count:,}"

    def share(self, row: Any) -> float | None:
        """Return a cohort row's share of its subset, from coarse counts if need be. None if it has none."""
        if pd.notna(row.share) or row.group in {"all", HELD_OUT}:
            return None if pd.isna(row.share) else float(row.share)
        cohort = self.results.cohort
        of_all = (cohort[["dataset", "subset", "group", "finding"]] == [row.dataset, row.subset, "all", ""]).all(axis=1)
        part, whole = (self.about("cohort", each, "n") for each in (row, next(cohort[of_all].itertuples())))
        return min(part / whole, 1) if part and whole else None

    @cached_property
    def _blurred(self) -> dict[tuple[Any, ...], Any]:
        return {(row.table, row.row, row.column): row.about for row in self.results.blurred.itertuples()}

    def threshold_words(self, analysis: str) -> str:
        """Return how the analysis's thresholds are set, without a value that no model uses."""
        spec = self.analyses[analysis]
        assert spec.threshold
        findings = {row.finding for row in self.all_rows(analysis)} - {"macro"}
        return threshold_words(spec.threshold, self.label, list(product(self.plan.scorers(*spec.models), findings)))

    def folding_notes(self, *datasets: str) -> list[str]:
        """Return what became of these datasets' small groups."""
        return [
            f"{self.dataset(name)}. {note}" if self.has_several_datasets else note
            for name in datasets
            for note in folding_notes(self.plan, self.results, name)
        ]

    def is_post_hoc(self, analysis: str) -> bool:
        """Tell whether the plan declares the analysis post hoc, or all of its estimates turned out to be."""
        return self.plan.analyses[analysis].post_hoc or self._statuses.get(analysis) == {"post-hoc"}

    @cached_property
    def _statuses(self) -> dict[str, set[str]]:
        return {name: {row.status for row in rows} for name, rows in self._by_analysis.items()}

    @property
    def minimum_cell(self) -> int | None:
        """The fewest patients that a shown count may rest on, if the plan sets it."""
        return self.registered.report.minimum_cell if self.registered.report else None

    @cached_property
    def evaluated(self) -> list[tuple[str, str]]:
        """Each model with each dataset that it has an estimate on."""
        return list(dict.fromkeys(zip(self.direct["model"], self.direct["dataset"], strict=True)))

    @cached_property
    def direct(self) -> pd.DataFrame:
        """The estimates that are neither standardised nor pooled. Those have parts of their own."""
        table = self.results.estimates
        return table[(table["standardised"] == "") & table["dataset"].isin(self.plan.datasets)]

    @cached_property
    def notice(self) -> str:
        """What every table, figure and page must say about itself, if anything."""
        if self.rehearsal:
            return "REHEARSAL: simulated data and stand-in weights. Not a result."
        simulated = "SIMULATED data: not a result on patients." if self.simulated else ""
        exploratory = "EXPLORATORY: not preregistered." if self.exploratory else ""
        unclustered = "" if self.results.flow["units_known"].any() else "No patient ids: intervals may be too narrow."
        return " ".join(filter(None, [simulated, exploratory, unclustered]))

    @cached_property
    def simulated(self) -> bool:
        """Whether any estimate rests on simulated data or stand-in weights."""
        return bool((self.results.estimates["data"] != "real").any())

    def rows(self, analysis: str, *subtracted: str, **equal: str) -> pd.DataFrame:
        """The analysis's rows that subtract along exactly the given axes."""
        table = self.direct
        keep = table["analysis"] == analysis
        for column in VS:
            keep &= (table[column] != "") == (column in subtracted)
        for column, value in equal.items():
            keep &= table[column] == value
        return table[keep]

    def all_rows(self, analysis: str) -> list[Any]:
        """Return the analysis's rows of the estimates, as named tuples."""
        return self._by_analysis.get(analysis, [])

    def find(self, analysis: str, *subtracted: str, **equal: str) -> list[Any]:
        """Return what `rows` does as named tuples, which is much faster for a table's few rows."""
        found = self._by_axes.get((analysis, *(axis for axis in VS if axis in subtracted)), [])
        for column, value in equal.items():
            found = [row for row in found if getattr(row, column) == value]
        return found

    def usual(self, analysis: str, *subtracted: str, **equal: str) -> list[Any]:
        """Return those of `find`'s rows that are of the first subset, the first prompt and the first models."""
        spec = self.plan.analyses[analysis]
        prompts, models = {"", *spec.prompts[:1]}, set(spec.models[:MOST_MODELS])
        found = self.find(analysis, *subtracted, subset=spec.subsets[0], **equal)
        return [row for row in found if row.prompt in prompts and row.model in models]

    @cached_property
    def _by_analysis(self) -> dict[str, list[Any]]:
        found: dict[Any, list[Any]] = {}
        for row in self.direct.itertuples():
            found.setdefault(row.analysis, []).append(row)
        return found

    @cached_property
    def _by_axes(self) -> dict[tuple[str, ...], list[Any]]:
        found: dict[tuple[str, ...], list[Any]] = {}
        for analysis, rows in self._by_analysis.items():
            for row in rows:
                found.setdefault((analysis, *(axis for axis in VS if getattr(row, axis))), []).append(row)
        return found

    def main_findings(self, analysis: str, room: int) -> list[str]:
        """Return the plan's main findings, or else up to `room`: those that hypotheses name, then the commonest."""
        positives: dict[str, int] = {}
        for row in self.usual(analysis, group="all"):
            if row.finding != "macro":
                positives.setdefault(row.finding, 0 if pd.isna(row.n_positive) else row.n_positive)
        if named := [finding for finding in self.named_findings if finding in positives]:
            return named
        tested = {each.finding for each in self.plan.hypotheses.values() if each.analysis == analysis}
        return sorted(positives, key=lambda finding: (finding not in tested, -positives[finding]))[:room]

    @property
    def named_findings(self) -> list[str]:
        """The findings that the plan calls its main ones, if it names any."""
        return (self.plan.report and self.plan.report.main_findings) or []

    def label(self, model: str) -> str:
        """Return the model's label alone."""
        return (model in self.plan.models and self.plan.models[model].label) or model

    def model(self, name: str, *datasets: str) -> str:
        """Return the model's label, followed by whatever makes these datasets no fair test of it."""
        label = self.label(name) + (" [uses labels]" if uses_labels(self.plan, name) else "")
        names = [dataset for dataset in dict.fromkeys(datasets) if dataset]
        seen = [self.dataset(dataset) for dataset in names if self.was_trained_on(name, dataset)]
        if not seen:
            return label
        return f"{label} [{OVERLAP if len(names) == 1 else 'trained on ' + ' and '.join(seen)}]"

    def marked_model(self, name: str, *datasets: str) -> str:
        """Return what `model` does, with a dagger for the overlap, for a table that explains it in a note."""
        seen = any(self.was_trained_on(name, dataset) for dataset in datasets if dataset)
        return self.model(name) + ("\u2020" if seen else "")

    @cached_property
    def was_trained_on(self) -> Callable[[str, str], bool]:
        """Tells whether the plan declares that a model was trained on a dataset's collection."""
        return cache(
            lambda model, name: name in self.plan.datasets and training_overlap(self.plan, model, name) == "yes"
        )

    def styles(self, analysis: str, available: int) -> dict[str, int]:
        """A number for each of the analysis's first models. While there are enough, a model has one throughout."""
        everyone = list(dict.fromkeys(model for each in self.analyses.values() for model in each.models))
        styles: dict[str, int] = {}
        for model in self.plan.analyses[analysis].models[:available]:
            choices = [everyone.index(model) % available, *range(available)]
            styles[model] = next(style for style in choices if style not in styles.values())
        return styles

    def asks_questions(self, dataset: str) -> bool:
        """Tell whether the dataset holds questions rather than labelled findings."""
        return self.plan.datasets[dataset].holds_questions

    def row_word(self, analysis: str) -> str:
        """What the analysis's estimates are by."""
        return "task" if self.asks_questions(self.plan.analyses[analysis].dataset) else "finding"

    def knows_patients(self, dataset: str) -> bool:
        """Tell whether the dataset says which patient each item is from."""
        return dataset not in self._without_patients

    @cached_property
    def _without_patients(self) -> set[str]:
        flow = self.results.flow
        return {name for name, known in zip(flow["dataset"], flow["units_known"], strict=True) if not known}

    def dataset(self, name: str) -> str:
        """Return the dataset's label."""
        return (name in self.plan.datasets and self.plan.datasets[name].label) or name

    def items(self, *datasets: str) -> str:
        """Return what these datasets' rows are, such as `examinations`. By default, all of the study's datasets."""
        words = {item_word(self.plan.datasets[name]) for name in datasets or self.results.flow["dataset"].unique()}
        return " or ".join(f"{word}s" for word in sorted(words))

    def group(self, label: str, vs_label: str = "") -> str:
        """Return a group's name with a capital, such as `Women`, or with two labels `Women minus men`."""
        return capital(minus(*(self.group_words(each) for each in (label, vs_label) if each)))

    @cached_property
    def group_words(self) -> Callable[[str], str]:
        """Gives a group's name for the middle of a sentence, such as `women`."""
        return cache(partial(group_words, self.plan))

    def scorer(self, row: Any, marked: bool = False) -> str:
        """The row's model and prompt, with what is subtracted from either."""
        named = self.marked_model if marked else self.model
        models = [named(name, row.dataset, row.vs_dataset) for name in (row.model, row.vs_model) if name]
        # The main part says once what an analysis's only prompt is.
        is_said = marked and not self.analyses[row.analysis].compared_prompts[1:]
        return ", ".join(filter(None, [minus(*models), "" if is_said else minus(row.prompt, row.vs_prompt)]))

    def setting(self, row: Any) -> str:
        """The row's dataset and subset, where its analysis has a choice of them."""
        if not (analysis := self.plan.analyses.get(row.analysis)):
            return ""
        parts = []
        if row.dataset == POOLED and analysis.pool_with:
            parts.append("pooled")
        elif analysis.datasets[1:]:
            parts.append(minus(*(self.dataset(name) for name in (row.dataset, row.vs_dataset) if name)))
        if analysis.subsets != ["all"]:
            parts.append(minus(*(subset_words(self.plan, name) for name in (row.subset, row.vs_subset) if name)))
        if row.standardised:
            parts.append(f"standardised for {listed(map(spaced, row.standardised.split(SEPARATOR)))}")
        return ", ".join(parts)

    def series(self, row: Any, marked: bool = False) -> str:
        """Return all that tells the row from others of its metric, finding and group."""
        return "; ".join(filter(None, [self.scorer(row, marked), self.setting(row)]))
