"""The facts at the top of the first page: who was studied, who got no output, and how the plan was registered."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from radlock.analysis.counts import smallest_group
from radlock.core.errors import counted
from radlock.core.notes import notes_of
from radlock.datasets.cohort.records import UNSCORED_STEP
from radlock.plan.partial import not_done
from radlock.plan.selection import has_label
from radlock.report.grid import STATUS_WORDS
from radlock.report.part import Part, Section
from radlock.report.view import MOST_MODELS, View
from radlock.report.words import capital, listed

_MOST_GROUPS = 4


def parts(view: View) -> Iterator[Part]:
    """Yield the facts that a reader needs before any result."""
    facts = {
        "Studied": _studied(view),
        "No output": _no_output(view),
        "Not done": " ".join(not_done(view.registered, view.absent)),
        "Registration": _registration(view),
    }
    yield Part(Section.PAGE_ONE, facts=[(label, text) for label, text in facts.items() if text])


def _studied(view: View) -> str:
    cohort = view.results.cohort
    rows = list(cohort[(cohort["finding"] == "") & (cohort["subset"] == "all")].itertuples())
    whole = {row.dataset: row for row in rows if row.group == "all"}
    datasets = dict.fromkeys(name for each in view.analyses.values() for name in each.datasets)
    if view.has_several_datasets:
        return "; ".join(f"{view.dataset(name)}: {_size(view, whole[name])}" for name in datasets) + "."
    (name,) = datasets
    size = ": ".join(filter(None, [view.plan.datasets[name].label, _size(view, whole[name])]))
    return f"{size}{_excluded(view)}. {_make_up(view, rows)}".strip()


def _size(view: View, row: Any) -> str:
    count = view.count("cohort", row, "n") if view.about("cohort", row, "n") is not None else "a hidden number of"
    size, patients = f"{count} {view.items(row.dataset)}", view.about("cohort", row, "n_units")
    if view.knows_patients(row.dataset) and patients is not None:
        size += f" of {'about ' if pd.isna(row.n_units) else ''}{counted(patients, 'patient')}"
    if patients and patients < (fewest := smallest_group(view.plan, row.dataset) or 0):
        size += f" (fewer than {fewest}, so its results are hidden here and are only in estimates.csv)"
    return size


def _excluded(view: View) -> str:
    """Give the total only if every step's count is shown, since it would otherwise give back a hidden one."""
    other = {"not_scored_by_all", "pooled", "questions_drawn"}
    steps = [step for step in view.results.flow.itertuples() if not any(n.code in other for n in notes_of(step))]
    removed = [step.items_removed for step in steps]
    if any(pd.isna(count) for count in removed):
        return ", after some were left out"
    return f", after {sum(removed):,} were left out" if sum(removed) else ""


def _make_up(view: View, rows: list[Any]) -> str:
    """Give each grouping's largest groups, with their shares of the items."""
    sentences = []
    for name in (name for name, grouping in view.plan.groups.items() if not grouping.cross):
        own = [row for row in rows if has_label(view.plan.groups, name, row.group)]
        shares = {row.group: view.share(row) or 0 for row in own}
        largest = sorted(shares, key=lambda group: -shares[group])[:_MOST_GROUPS]
        shown = [
            f"{view.group_words(row.group)} ({'about ' if pd.isna(row.share) else ''}{shares[row.group]:.0%})"
            for row in own
            if row.group in largest and shares[row.group] >= 0.005
        ]
        if shown:
            sentences.append(capital(", ".join(shown)))
    return " ".join(f"{sentence}." for sentence in sentences)


def _no_output(view: View) -> str:
    table = view.results.no_output
    rows = table[(table["group"] == "all") & (table["finding"] == "")].drop_duplicates(["dataset", "model", "meaning"])
    silent = [row for row in rows.itertuples() if pd.isna(row.n_no_output) or row.n_no_output]
    sentences = [*_unscored(view), *(_silence(view, row) for row in silent[:MOST_MODELS])]
    if others := len(silent[MOST_MODELS:]):
        sentences.append(f"The appendix has {others} more.")
    if any(view.asks_questions(name) for each in view.analyses.values() for name in each.datasets):
        sentences += _unparsed(view)
    return " ".join(sentences) or f"None: every model gave an output for all of the {view.items()} analysed."


def _unscored(view: View) -> Iterator[str]:
    flow = view.results.flow
    for step in flow[flow["step"] == UNSCORED_STEP].itertuples():
        count = "some" if pd.isna(step.items_removed) else f"{step.items_removed:,}"
        # Examinations are pooled later, so this step counts their images.
        items = "rows" if view.plan.datasets[step.dataset].pool else view.items(step.dataset)
        yield f"No model gave a score for {count} of the labelled {items}, which are left out."


def _silence(view: View, row: Any) -> str:
    count = "some" if pd.isna(row.n_no_output) else f"{row.n_no_output:,}"
    share = "" if pd.isna(row.rate) else f" ({row.rate:.1%})"
    where = f" of {view.dataset(row.dataset)}" if view.results.flow["dataset"].nunique() > 1 else ""
    fate = "were read as negative" if row.meaning == "negative" else "are left out for every model"
    return (
        f"{view.label(row.model)} gave no score for {count} {view.items(row.dataset)}{where}{share}. "
        f"For the findings concerned, they {fate}."
    )


def _unparsed(view: View) -> list[str]:
    rows = (row for name in view.analyses for row in view.find(name, group="all"))
    models = [view.label(row.model) for row in rows if notes_of(row, "parse_failure")]
    return [f"Some answers of {listed(models)} could not be read, and count as wrong."] if models else []


def _registration(view: View) -> str:
    if not (chain := view.registration.chain):
        return "Not registered, so every result is exploratory."
    amended = f"has {counted(len(chain) - 1, 'amendment')}" if chain[1:] else "has not been amended"
    is_attested = any([*view.registration.addresses[:1], *view.registration.attestations[:1]])
    date = chain[0].time[:10] + ("" if is_attested else " (by its authors' own clock)")
    verdicts = view.results.verdicts
    current = verdicts["version"] == "current"
    tested, what = (verdicts[current], "verdicts") if current.any() else (view.results.estimates, "estimates")
    others = sorted(set(tested["status"]) - {"registered"})
    standing = f"All {what} are as locked"
    if others:
        amount = "Some" if (tested["status"] == "registered").any() else "All"
        standing = f"{amount} {what} are {' or '.join(STATUS_WORDS.get(each, each) for each in others)}"
    if superseded := int((~current).sum()):
        standing += f"; the appendix has {counted(superseded, 'earlier verdict')} that amendments set aside"
    return f"The plan was locked on {date} and {amended}. {standing}."
