"""`radlock compare`: the statistics, for someone who has only labels and scores."""

import warnings
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from radlock.analysis.evaluate import evaluate
from radlock.analysis.ledger.noting import entries_of
from radlock.analysis.rows import RowMaker
from radlock.commands.compare_inputs import Prepared, prepare
from radlock.commands.compare_plan import Request, TableLike
from radlock.core.errors import RadlockError, counted
from radlock.core.files import read_json
from radlock.core.forks import Helper, aside
from radlock.core.hashing import file_hash
from radlock.core.notes import notes_of
from radlock.registration import ledger
from radlock.report.page import figure_tasks, write_page
from radlock.report.report_stage import write_provenance
from radlock.report.tables_stage import write_tables
from radlock.report.view import View

_MADE_BY = "radlock compare"
_FOLDERS = ("tables", "figures")
_FILES = (
    "estimates.csv",
    "estimates.parquet",
    "verdicts.parquet",
    "report.html",
    "numbers.tex",
    "provenance.json",
    "tables.docx",
)


def compare(
    labels: TableLike,
    scores: Mapping[str, TableLike],
    *,
    id: str,
    unit: str | None = None,
    layouts: Mapping[str, Mapping[str, Any]] | Sequence[str] = (),
    unknown: Sequence[str] = (),
    groups: Sequence[str] = (),
    subsets: Sequence[str] = (),
    standardise: Sequence[str] = (),
    metrics: Sequence[str] = ("auroc",),
    findings: Sequence[str] = (),
    sparse: str = "exclude",
    threshold: float | str | None = None,
    split: str | None = None,
    redraw: bool = False,
    adjust: str | None = None,
    common: bool = False,
    scales: Sequence[str] = (),
    failures: Sequence[str | float] = (),
    blanks: Sequence[str] = (),
    unlisted: Sequence[str] = (),
    interval: str = "corrected",
    resamples: int = 1000,
    seed: int = 2026,
    weight: str | None = None,
    examination: str | None = None,
    pool: str | None = None,
    minimum_cell: int | None = None,
    members: str = "random",
    own_vote: str | None = None,
    out: str | Path | None = None,
) -> pd.DataFrame:
    """Estimate metrics, paired differences and gaps, and return the table of estimates.

    Args:
        labels: A file or data frame with a row per item and a column per finding.
        scores: Model name to file or data frame. Each later model is compared with the first. Names of the form
            `PANEL/MEMBER` make a panel of readers or seeds, whose value is the mean of its members'.
        id: The column that names the items, in every table.
        unit: The column of `labels` that names the patient. `none` says that the rows are independent.
        layouts: For `labels` or a model's name, how to read a file that is laid out otherwise, as in a plan.
        unknown: Each as `COLUMN=VALUE,VALUE`: what stands for a missing value in that column of `labels`.
        groups: Columns of `labels`, as `COLUMN`, `COLUMN:EDGE,EDGE` or `COLUMN*COLUMN`. Compared with the largest.
        subsets: Each as `COLUMN=VALUE`, and compared with all items.
        standardise: Columns of `labels`, as `COLUMN` or `COLUMN:EDGE,EDGE`, or `other_findings`. Each gap is also
            estimated at one case mix of them.
        metrics: Such as `auroc`, `f1` or `brier`.
        findings: The columns to evaluate and average. By default all that the tables share.
        sparse: `include` keeps findings with fewer than 10 patients in a class in macro means.
        threshold: A number, `youden`, `corner`, `sensitivity:0.9` or `specificity:0.9`. By default 0.5, if the
            scores are probabilities.
        split: `COLUMN:EVALUATED,HELD_OUT`. Thresholds are then chosen on the held-out split.
        redraw: Choose thresholds again in each draw.
        adjust: `bonferroni`, `holm` or `simultaneous`, over the models and a grouping's groups.
        common: Use, for each finding, only the items that every model scores, where otherwise that is an error.
        scales: `percent`, `logit` or `raw`. Here and in the next three, `NAME=VALUE` is for one model alone.
        failures: Codes, such as -1, that stand for no output, or `none` if every number is a score.
        blanks: What an empty cell means: `left_out` or `negative`.
        unlisted: The same for an item that has no row.
        interval: `corrected`, which holds its level in small samples, or the plain bootstrap's `percentile`.
        resamples: The number of bootstrap draws, for percentile intervals and thresholds that are chosen again.
        seed: Seeds them.
        weight: The column of `labels` with sampling weights, for an enriched sample.
        examination: The column of `labels` that names each image's examination.
        pool: `mean` or `max`. Examinations are then evaluated, each by that of its images' scores. Without
            `examination`, the rows of scores that share an id are pooled.
        minimum_cell: Hide counts of fewer patients than this, and whatever would give them back.
        members: `random` counts a panel's members as sampled, as the patients are. `fixed` speaks only of these.
        own_vote: For labels that are a panel's own majority: `left_out`, or with a rule for ties `left_out:positive`.
            `not_used` declares that the labels were made without the panel.
        out: A folder for the tables, figures and report.
    """
    request = Request(**{name: value for name, value in locals().items() if name != "out"})
    view, cautions = run_comparison(request, Path(out) if out else None)
    for caution in cautions:
        warnings.warn(caution, stacklevel=2)
    return view.results.estimates


def run_comparison(
    request: Request,
    out: Path | None,
    show: Callable[[View], None] | None = None,
    helper: Helper | None = None,
    read: Callable[[], Prepared] | None = None,
) -> tuple[View, list[str]]:
    """Return the results and any cautions. The look is noted in the ledger, and files are written if `out` is given.

    `show` gets the results first, so that nobody waits for the figures to read a table. They are drawn by
    the `helper`, whose forks a caller must ask for: a program with threads of its own is not safe to fork.
    `read` gives the tables, if they are being read already.
    """
    helper, earlier = helper or Helper(), earlier_outputs(out, _MADE_BY) if out else []
    prepared = read() if read else prepare(request)
    maker = RowMaker(prepared.plan, prepared.inputs)
    # Curves cost as much as the estimates, and only the files hold them.
    results = evaluate(maker, with_curves=out is not None, processes=helper.processes)
    view = View(prepared.plan, results, exploratory=True)
    with aside(partial(entries_of, maker, prepared.fingerprints, results), helper.processes) as entries:
        figures = figure_tasks(view, out) if out else []
        ledger.note(entries())
    if show:
        show(view)
    if out:
        for path in earlier:
            path.unlink(missing_ok=True)
        # First, so that an interrupted run's folder is still known to be ours.
        write_provenance(view, out, {"made_by": _MADE_BY})
        with helper.doing(figures):
            written = write_tables(view, out)
        written += write_page(view, out)
        outputs = {path.relative_to(out).as_posix(): {"sha256": file_hash(path)} for path in written}
        write_provenance(view, out, {"made_by": _MADE_BY, "sources": prepared.hashes, "outputs": outputs})
    return view, [*prepared.cautions, *_refused_gaps(results.estimates)]


def _refused_gaps(estimates: pd.DataFrame) -> list[str]:
    reasons = [
        note.values["reason"]
        for row in estimates[estimates["standardised"] != ""].itertuples()
        for note in notes_of(row, "undefined")
    ]
    refused = Counter(str(reason) for reason in reasons if reason.code in {"little_overlap", "few_comparable"})
    return [f"Refused to standardise {counted(count, 'gap')}, since {reason}." for reason, count in refused.items()]


def earlier_outputs(out: Path, command: str) -> list[Path]:
    """Return the tables and figures that the command wrote there before. A folder of other work is refused."""
    if out.exists() and not out.is_dir():
        raise RadlockError(f"{out}: is a file, not a folder.")
    provenance = read_json(out / "provenance.json") if (out / "provenance.json").is_file() else None
    if isinstance(provenance, dict) and provenance.get("made_by") == command:
        found = (path for folder in _FOLDERS for path in (out / folder).glob("*"))
        return [path for path in found if path.relative_to(out).as_posix() in provenance.get("outputs", {})]
    for name in (*_FOLDERS, *_FILES):
        if (out / name).exists():
            raise RadlockError(f"{out / name}: exists, and was not written by {command}. Choose another folder.")
    return []
