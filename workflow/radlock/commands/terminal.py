"""A comparison's main tables, for the terminal."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from radlock.report.analysis_tables import analysis_tables
from radlock.report.view import View

_UNWRAPPED_WIDTH = 160


def print_tables(view: View) -> None:
    console = Console()
    if not console.is_terminal:
        console.width = _UNWRAPPED_WIDTH
    console.print(Text(view.notice, style="bold"))
    for table in (table for name in view.plan.analyses for table in analysis_tables(view, name)):
        if table.name.endswith(("_groups", "_gap_differences")):
            continue
        columns = [index for index, name in enumerate(table.columns) if name != "Status"]
        shown = Table(box=box.SIMPLE_HEAD, pad_edge=False)
        for index in columns:
            shown.add_column(Text(table.columns[index]), overflow="fold")
        for row in table.cells:
            shown.add_row(*(Text(row[index]) for index in columns))
        console.print(Text(" ".join([table.caption, *table.notes])), shown)
