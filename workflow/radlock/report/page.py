"""`report.html`: one file that needs no network."""

import base64
from dataclasses import dataclass, field
from pathlib import Path

import jinja2

from radlock.core.files import write_text
from radlock.plan import prose
from radlock.registration.changes import describe
from radlock.registration.records import Record
from radlock.report import summary
from radlock.report.analysis_tables import analysis_tables
from radlock.report.figures import analysis_figures
from radlock.report.study_tables import study_tables
from radlock.report.view import View
from radlock.version import __version__


@dataclass(frozen=True)
class Registration:
    chain: list[Record] = field(default_factory=list)
    addresses: list[str | None] = field(default_factory=list)
    deviations: list[str] = field(default_factory=list)
    pinned_on_first_use: dict[str, str] = field(default_factory=dict)


def write_report(view: View, registration: Registration, folder: Path) -> list[Path]:
    """Write the figures and the page. Returns their paths."""
    written, sections = [], []
    for name, analysis in view.plan.analyses.items():
        figures = []
        for figure in analysis_figures(view, name):
            png, pdf = figure.save(folder / "figures", view.notice)
            written += [png, pdf]
            figures.append({"caption": figure.caption, "png": base64.b64encode(png.read_bytes()).decode()})
        sections.append(
            {
                "name": name,
                "description": prose.analysis_words(analysis),
                "headlines": summary.headlines(view, name),
                "figures": figures,
                "tables": analysis_tables(view, name),
            }
        )
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    page = environment.get_template("report.html.j2").render(
        view=view,
        plan=view.plan,
        verdicts=summary.verdicts(view),
        statuses=view.results.estimates["status"].value_counts().sort_index().to_dict(),
        registration=registration,
        describe=describe,
        tables={table.name: table for table in study_tables(view)},
        sections=sections,
        limits=summary.limits(view),
        resampling=prose.resampling_words(view.plan),
        credits=list(
            dict.fromkeys(
                dataset.credit for dataset in view.plan.datasets.values() if dataset.credit and not view.rehearsal
            )
        ),
        version=__version__,
    )
    write_text(folder / "report.html", page)
    return [*written, folder / "report.html"]
