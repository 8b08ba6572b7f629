"""The options of `radlock compare`. Each is passed, by its name, to `commands.compare_plan.Request`."""

import atexit
import gc
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from radlock.core.errors import RadlockError


def compare(
    context: typer.Context,
    labels: Annotated[Path, typer.Option(metavar="FILE", help="A row per item and a column per finding.")],
    scores: Annotated[
        list[str],
        typer.Option(
            metavar="NAME=FILE",
            help="Repeatable. Later models are compared with the first. PANEL/MEMBER=FILE makes a panel.",
        ),
    ],
    id: Annotated[str, typer.Option(metavar="COLUMN", help="The column that names the items.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the tables, figures and report.")],
    unit: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="The column that names the patient, or none if rows are independent."),
    ] = None,
    layouts: Annotated[
        list[str] | None,
        typer.Option(
            "--layout",
            metavar="[NAME=]STEPS",
            help="Repeatable. A plan's layout, for a model or the labels: 'labels={footer: 1}'.",
        ),
    ] = None,
    unknown: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=VALUE", help="Repeatable. A code for a missing value in the labels: age=999."),
    ] = None,
    groups: Annotated[
        list[str] | None,
        typer.Option(
            "--group", metavar="COLUMN[:EDGE,...]", help="Repeatable; A*B crosses two. Compared with the largest."
        ),
    ] = None,
    subsets: Annotated[
        list[str] | None, typer.Option("--subset", metavar="COLUMN=VALUE", help="Repeatable. Compared with all items.")
    ] = None,
    standardise: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN[:EDGE,...]", help="Repeatable; or other_findings. Gaps at one case mix of these."),
    ] = None,
    metrics: Annotated[
        list[str] | None, typer.Option("--metric", metavar="NAME", help="Repeatable. By default auroc.")
    ] = None,
    findings: Annotated[
        list[str] | None,
        typer.Option("--finding", metavar="NAME", help="Repeatable. By default all that the tables share."),
    ] = None,
    sparse: Annotated[
        str | None, typer.Option(metavar="RULE", help="include keeps rare findings in macro means. By default exclude.")
    ] = None,
    threshold: Annotated[
        str | None, typer.Option(metavar="RULE", help="A number, youden, corner, sensitivity:0.9 or specificity:0.9.")
    ] = None,
    split: Annotated[
        str | None, typer.Option(metavar="COLUMN:EVALUATED,HELD_OUT", help="Choose thresholds on a held-out split.")
    ] = None,
    redraw: Annotated[bool, typer.Option("--redraw", help="Choose thresholds again in each draw.")] = False,
    adjust: Annotated[str | None, typer.Option(metavar="METHOD", help="bonferroni, holm or simultaneous.")] = None,
    common: Annotated[
        bool, typer.Option("--common", help="For each finding, use only the items that every model scores.")
    ] = False,
    scales: Annotated[
        list[str] | None, typer.Option("--scale", metavar="[NAME=]SCALE", help="Repeatable. percent, logit or raw.")
    ] = None,
    failures: Annotated[
        list[str] | None,
        typer.Option("--failure", metavar="[NAME=]CODE", help="Repeatable. A code for no output, such as -1; or none."),
    ] = None,
    blanks: Annotated[
        list[str] | None,
        typer.Option("--blank", metavar="[NAME=]RULE", help="Repeatable. An empty cell is left_out, or negative."),
    ] = None,
    unlisted: Annotated[
        list[str] | None, typer.Option(metavar="[NAME=]RULE", help="Repeatable. The same for an item without a row.")
    ] = None,
    interval: Annotated[str, typer.Option(metavar="METHOD", help="corrected or percentile.")] = "corrected",
    resamples: Annotated[int, typer.Option(metavar="N", help="Bootstrap draws.")] = 1000,
    seed: Annotated[int, typer.Option(metavar="N", help="Seeds them.")] = 2026,
    weight: Annotated[str | None, typer.Option(metavar="COLUMN", help="The column of sampling weights.")] = None,
    examination: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="With --pool, the column that names the examination.")
    ] = None,
    pool: Annotated[
        str | None, typer.Option(metavar="RULE", help="mean or max, of the scores of one examination, or of one id.")
    ] = None,
    minimum_cell: Annotated[int | None, typer.Option(metavar="N", help="Hide counts of fewer patients.")] = None,
    members: Annotated[
        str, typer.Option(metavar="RULE", help="Whether a panel's readers or seeds are random or fixed.")
    ] = "random",
    own_vote: Annotated[
        str | None,
        typer.Option(metavar="RULE[:TIES]", help="For labels that are a panel's own majority: left_out, or not_used."),
    ] = None,
) -> None:
    """Compare files of predictions, with no plan. Results are exploratory."""
    given = {name: value for name, value in locals().items() if value is not None and name not in {"context", "out"}}
    given["scores"] = _score_files(scores, context.args)
    # Nearly all that this command makes lives to its end, and looking through it for cycles took a fifth of the time.
    gc.disable()
    atexit.register(gc.freeze)

    from radlock.core.forks import Helper, aside
    from radlock.core.machine import usable_cores

    import_module("numpy")  # The helper needs it too.
    with Helper(_prepare_to_draw, usable_cores()) as helper:
        from radlock.commands.compare_inputs import Prepared, prepare
        from radlock.commands.compare_plan import Request

        request = Request(**given)

        def read_tables() -> Prepared:
            _collect_seldom()
            return prepare(request)

        # The tables are read on another core while the statistics are imported.
        with aside(read_tables, helper.processes) as read:
            from radlock.commands.compare import run_comparison
            from radlock.commands.terminal import print_tables

            _prepare_to_report()
            _collect_seldom()
            _, cautions = run_comparison(request, out, print_tables, helper, read)
    typer.echo(f"Wrote {out / 'report.html'} and {out / 'estimates.csv'}.")
    for caution in cautions:
        typer.echo(f"Warning: {caution}", err=True)


def _prepare_to_draw() -> None:
    from radlock.report.drawing import preload

    preload()
    _collect_seldom()


def _prepare_to_report() -> None:
    """Do now, while the tables are read, what would otherwise be done when first needed."""
    from radlock.plan.schema import Plan
    from radlock.report.page import template
    from radlock.stats.metrics import preload

    preload()
    Plan.model_rebuild()
    template()
    import_module("docx")


def _collect_seldom() -> None:
    gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()


def _score_files(flagged: list[str], following: list[str]) -> dict[str, Path]:
    if following and len(flagged) > 1:
        raise RadlockError("Give all the models after one --scores, or each after its own: their order matters.")
    files: dict[str, Path] = {}
    for argument in [*flagged, *following]:
        name, _, path = argument.partition("=")
        if not path or name in files:
            raise RadlockError(f"'{argument}': --scores takes NAME=FILE, with a different name for each file.")
        files[name] = Path(path).expanduser()
    return files
