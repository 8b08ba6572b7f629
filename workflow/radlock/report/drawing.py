"""What every figure shares: its style, the view's notice, and its PNG and PDF files.

Importing matplotlib takes longer than writing all the tables, so it waits until a figure is drawn.
"""

import io
import math
import textwrap
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from radlock.core.files import atomic
from radlock.report.width import text_width

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

# Okabe and Ito's colours, which the colour-blind can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
WIDTH_INCHES, LINE_INCHES = 7, 0.135
_STYLE: dict[Any, Any] = {"font.size": 8, "axes.titlesize": 8, "text.parse_math": False}
_CHARACTER_INCHES = 0.066
_NOTICE_INCHES = 0.22


@cache
def preload() -> None:
    """Load all that saving a figure needs, by saving an empty one nowhere, so that forks share it."""
    import matplotlib as mpl
    from matplotlib.figure import Figure

    from radlock.report import fonts, png

    with mpl.rc_context(_STYLE | {"font.family": fonts.latin_family(), "pdf.fonttype": 42}):
        figure = Figure(figsize=(1, 1))
        figure.add_subplot(xticks=[0], yticks=[]).set_title("-", fontweight="bold")
        png.as_png(figure)
        figure.savefig(io.BytesIO(), format="pdf")


def wrap(text: str, width: int) -> str:
    """Break each line of the text so that it is about as wide as `width` Latin letters at most."""
    lines = text.split("\n")
    return "\n".join(textwrap.fill(line, max(width * len(line) // max(text_width(line), 1), 1)) for line in lines)


def inches_of(text: str) -> float:
    """Estimate the width of the text's longest line in a figure."""
    return _CHARACTER_INCHES * max(map(text_width, text.split("\n")))


def add_legend(figure: "Figure", handles: list["Line2D"]) -> None:
    """Add a legend below the panels of a figure that has a layout engine. The figure grows to hold it."""
    labels = [wrap(str(handle.get_label()), 100) for handle in handles]
    longest = max(map(len, labels))
    columns = min(len(labels), 1 if longest > 48 else 2 if longest > 28 or len(labels) == 4 else 3)
    lines = math.ceil(sum(label.count("\n") + 1 for label in labels) / columns)
    figure.set_figheight(figure.get_figheight() + 0.17 * lines)
    figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False)


@dataclass(frozen=True)
class Drawing:
    """A figure that has not been drawn yet. `name` is that of its files."""

    name: str
    caption: str

    def draw(self) -> "Figure":
        """Draw the figure. One without a layout engine leaves a quarter of an inch free at its top, for the notice."""
        raise NotImplementedError

    def paths(self, folder: Path) -> list[Path]:
        """Return where `save` puts its PNG and its PDF."""
        return [folder / f"{self.name}{suffix}" for suffix in (".png", ".pdf")]

    def save(self, folder: Path, notice: str) -> list[Path]:
        """Draw the figure under the notice, and return the paths of its PNG and its PDF."""
        import matplotlib as mpl

        from radlock.report import fonts, png

        with mpl.rc_context(_STYLE | {"font.family": fonts.latin_family()}):
            figure, paths = self.draw(), self.paths(folder)
            if notice and figure.get_layout_engine():
                figure.set_figheight(figure.get_figheight() + _NOTICE_INCHES)
                figure.suptitle(notice, color="#B00020", fontweight="bold", fontsize=8, wrap=True)
            elif notice:
                top = 1 - 0.05 / figure.get_figheight()
                figure.suptitle(
                    notice, y=top, color="#B00020", fontweight="bold", fontsize=8 if len(notice) < 95 else 6
                )
            # Journals ask for TrueType, but only matplotlib's Type 3 can hold any system font.
            mpl.rcParams["pdf.fonttype"] = 3 if fonts.add_other_scripts(figure) else 42
            with atomic(paths[0]) as temporary:
                temporary.write_bytes(png.as_png(figure))
            # The layout is the slow part, and the same for both.
            figure.set_layout_engine(None)
            with atomic(paths[1]) as temporary:
                figure.savefig(temporary, dpi=figure.dpi, metadata={"CreationDate": None})
        return paths
