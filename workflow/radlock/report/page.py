"""`report.html`: one file that needs no network."""

import base64
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import jinja2

from radlock.core.files import write_text
from radlock.plan import prose
from radlock.plan.partial import not_done
from radlock.registration.changes import describe
from radlock.registration.records import Record
from radlock.report import summary
from radlock.report.analysis_tables import analysis_tables
from radlock.report.audit import audit_figures, audit_tables
from radlock.report.drawing import Drawing
from radlock.report.figures import analysis_figures
from radlock.report.overview import design_figure, leads_figure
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
    written: list[Path] = []

    def shown(figures: Iterable[Drawing | None]) -> list[dict[str, str]]:
        saved = [(figure.caption, figure.save(folder / "figures", view.notice)) for figure in figures if figure]
        written.extend(path for _, paths in saved for path in paths)
        return [{"caption": caption, "png": base64.b64encode(png.read_bytes()).decode()} for caption, (png, _) in saved]

    sections = [
        {
            "title": f"Analysis: {name}",
            "description": prose.analysis_words(analysis),
            "headlines": summary.headlines(view, name),
            "figures": shown(analysis_figures(view, name)),
            "tables": analysis_tables(view, name),
        }
        for name, analysis in view.plan.analyses.items()
    ]
    for name, files in view.audits.items():
        status = ", ".join(view.results.estimates.query("analysis == @name")["status"].unique())
        sections.append(
            {
                "title": f"Audit: {name}",
                "description": f"An audit describes; it has no intervals. {f'Status: {status}.' if status else ''}",
                "headlines": [],
                "figures": shown(audit_figures(view, name, files)),
                "tables": audit_tables(view, name, files),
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
        design=shown([design_figure(view)]),
        leads=shown([leads_figure(view)]),
        not_done=not_done(view.registered, view.absent),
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
