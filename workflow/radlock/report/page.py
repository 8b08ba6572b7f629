"""`report.html`: one file that needs no network."""

import base64
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from radlock.core.files import write_json, write_text
from radlock.core.forks import Task, side_by_side
from radlock.pipeline.captions import CAPTIONS
from radlock.report.cells import Cell, typeset
from radlock.report.contents import parts_of
from radlock.report.drawing import Drawing, preload
from radlock.report.layout import pieces
from radlock.report.part import Part, Section
from radlock.report.view import View

if TYPE_CHECKING:
    from jinja2 import Template

PAGE = "report.html"
_FIGURES = "figures"


def write_report(view: View, folder: Path, processes: int = 1) -> list[Path]:
    """Write the figures, in up to so many processes, then their captions and the page. Return all their paths."""
    if len(tasks := figure_tasks(view, folder)) > 1 and processes > 1:
        preload()
    side_by_side(tasks, processes)
    return write_page(view, folder)


def figure_tasks(view: View, folder: Path) -> list[Task]:
    """Return, for each figure, the work of writing its files."""
    return [partial(each.save, folder / _FIGURES, view.notice) for part in parts_of(view) for each in part.figures]


def write_page(view: View, folder: Path) -> list[Path]:
    """Write the captions and the page, once the `figure_tasks` are done. Return their paths and the figures'."""
    figures, place = [figure for part in parts_of(view) for figure in part.figures], folder / _FIGURES
    write_text(folder / PAGE, page_text(view, lambda figure: figure.paths(place)[0].read_bytes()))
    write_json(folder / CAPTIONS, {figure.name: f"{figure.caption} {view.notice}".strip() for figure in figures})
    return [*(path for figure in figures for path in figure.paths(place)), folder / CAPTIONS, folder / PAGE]


def page_text(view: View, picture: Callable[[Drawing], bytes]) -> str:
    """Return the page, with each figure as the PNG bytes that `picture` gives for it."""
    return render(view.plan.title, view.plan.question, view.notice, parts_of(view), picture)


@cache
def template() -> "Template":
    """Return the page's template, compiled."""
    import jinja2

    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"pieces": pieces, "typeset": typeset}
    environment.tests["cell"] = lambda text: isinstance(text, Cell)
    return environment.get_template("report.html.j2")


def render(
    title: str, question: str | None, notice: str, parts: Sequence[Part], picture: Callable[[Drawing], bytes]
) -> str:
    """Return a page of any parts, of which at least one is on the first page."""
    return template().render(
        title=title,
        question=question,
        notice=notice,
        Section=Section,
        sections={each: own for each in Section if (own := [part for part in parts if part.section is each])},
        pictures={each.name: base64.b64encode(picture(each)).decode() for part in parts for each in part.figures},
    )
