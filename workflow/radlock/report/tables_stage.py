"""The tables job: the estimates, the paper's tables and its numbers."""

import shutil
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from radlock.analysis.evaluation import own_folders
from radlock.analysis.results import Results
from radlock.analysis.stage import EVIDENCE
from radlock.core.files import read_json, write_text
from radlock.core.forks import aside
from radlock.core.job import Job
from radlock.core.parquet import write_table
from radlock.pipeline.publishing import TablesOrder
from radlock.plan.meanings import meanings
from radlock.plan.study import parse_plan
from radlock.registration.status import Evidence
from radlock.report.contents import parts_of
from radlock.report.numbers import numbers_tex
from radlock.report.registration import Registration
from radlock.report.table import Table, spreadsheet_text
from radlock.report.view import View
from radlock.report.word_file import WORD_FILE, write_word_file


def job_view(job: Job, results: Results | None = None) -> View:
    """Return the view that the tables job and the report job both work from."""
    results, order = results or Results.load(job.input("estimate")), TablesOrder.of(job)
    plan = parse_plan(order.plan)
    unknown: list[Any] = [None] * len(order.chain)
    evidence = Evidence(**read_json(job.input("estimate") / EVIDENCE))
    registration = Registration(order.chain, addresses=unknown, attestations=unknown, evidence=evidence)
    return View(plan, results, order.rehearsal, order.exploratory, order.absent, own_folders(plan, job), registration)


def run(job: Job) -> None:
    """Write the estimates and the tables, and remove any earlier report."""
    folder = job.config.results
    # An earlier plan's report must not stand beside this one's tables.
    shutil.rmtree(folder / "figures", ignore_errors=True)
    for name in ("report.html", "provenance.json"):
        (folder / name).unlink(missing_ok=True)
    job.published = write_tables(job_view(job), folder, job.threads)


def write_tables(view: View, folder: Path, processes: int = 1) -> list[Path]:
    """Write the estimates, the verdicts, the LaTeX numbers and each table in every form, and return their paths."""
    estimates, notice, parts = view.results.estimates, view.notice, parts_of(view)
    with aside(partial(write_word_file, folder / WORD_FILE, view.plan.title, notice, parts), processes) as finish:
        write_table(folder / "estimates.parquet", estimates, "estimates", notice=notice, meanings=meanings(view.plan))
        write_table(folder / "verdicts.parquet", view.results.verdicts, "verdicts", notice=notice)
        write_text(folder / "estimates.csv", estimates_csv(estimates))
        write_text(folder / "numbers.tex", numbers_tex(view))
        forms = [path for part in parts for table in part.tables for path in write_forms(table, notice, folder)]
        finish()
    names = ("estimates.parquet", "verdicts.parquet", WORD_FILE, "estimates.csv", "numbers.tex")
    return [*(folder / name for name in names), *forms]


def estimates_csv(estimates: pd.DataFrame) -> str:
    """Return the estimates as CSV, in which no text runs as a formula."""
    safe = {}
    for name, texts in estimates.select_dtypes("str").items():
        if changed := {text: own for text in texts.unique().tolist() if (own := spreadsheet_text(text)) != text}:
            safe[str(name)] = texts.replace(changed)
    return estimates.assign(**safe).to_csv(index=False, lineterminator="\n")


def write_forms(table: Table, notice: str, folder: Path) -> list[Path]:
    """Write the table under `tables/` as CSV, Markdown and LaTeX, and return the paths."""
    forms = {"csv": table.csv, "md": table.markdown, "tex": table.latex}
    texts = {folder / "tables" / f"{table.name}.{suffix}": form(notice) for suffix, form in forms.items()}
    for path, text in texts.items():
        write_text(path, text)
    return list(texts)
