"""One column of a user's table as scores: numbers, or a yes and a no, among blanks and declared failures."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from radlock.io.tables.combining import FAILED as FAILED
from radlock.io.tables.sheet import Sheet
from radlock.models.predictions.precision import as_decimals
from radlock.plan.score_meaning import ScoreMeaning

_BLANKS = {"", "na", "n/a", "#n/a", "<na>", "nan", "null"}
_FLAGS = dict.fromkeys(["yes", "y", "true", "positive", "present"], "1") | dict.fromkeys(
    ["no", "n", "false", "negative", "absent"], "0"
)
_NUMBER = "[+\N{MINUS SIGN}-]?(\\d+[.,]?\\d*|[.,]\\d+)([eE][+-]?\\d+)?"


@dataclass(frozen=True)
class Origin:
    """Where scores came from, and so how a message names them and their settings."""

    name: str
    flagged_as: str | None = None
    """The model's name on the command line of `radlock compare`. None in a study."""

    def setting(self, key: str, *values: str) -> str:
        """Return a model's setting as the user would write it."""
        if self.flagged_as:
            return " ".join(f"--{key.removesuffix('s')} {self.flagged_as}={value}" for value in values or ["none"])
        return f"'{key}: [{', '.join(values)}]'" if key == "failures" else f"'{key}: {values[0]}'"

    def ways_out(self, key: str) -> str:
        """Return the two things that a user can say of missing scores. `key` is `blank` or `unlisted`."""
        common = "--common" if self.flagged_as else "'coverage: common'"
        return (
            f"If the model gives no score where it flags nothing, declare {self.setting(key, 'negative')}. "
            f"If it failed there, leave those items out with {common}."
        )

    @property
    def and_common(self) -> str:
        """What a study needs besides a declared lack of output. `radlock compare` adds it by itself."""
        return "" if self.flagged_as else ", and set 'coverage: common' in the model's analyses"


def read_scores_column(sheet: Sheet, column: str, spec: ScoreMeaning, origin: Origin) -> pd.Series:
    """Return the column as numbers, with 1 and 0 for yes and no, NaN for a blank and FAILED for a declared failure."""
    cells, failures = sheet.raw(column), spec.failures or ()
    failed = np.zeros(len(cells), bool)
    numbers = None if cells.dtype.kind == "f" else _only_numbers(cells)
    if cells.dtype.kind != "f" and numbers is None:
        words = cells.str.lower()
        failed = words.isin([str(code).lower() for code in failures]).to_numpy()
        cells = cells.mask(failed | words.isin(_BLANKS), "")
        cells = _without_percent_signs(sheet, column, cells, spec, origin)
        is_flag, is_number = words.isin(_FLAGS) & ~failed, cells.str.fullmatch(_NUMBER)
        if (unknown := ~(is_flag | is_number | (cells == ""))).any():
            raise sheet.error(
                column,
                unknown,
                "a score must be a finite number, yes or no, or empty. If this is a code for no output, declare it: "
                f"{origin.setting('failures', f'{cells[unknown].iloc[0]:.40}')}.",
            )
        if is_flag.any() and not cells[is_number].isin(["0", "1"]).all():
            raise sheet.error(column, min(is_flag, is_number, key=sum), "the column has both scores and yes or no.")
        sheet = replace(sheet, cells=cells.mask(is_flag, words.map(_FLAGS)).to_frame(cells.name))
    values = as_decimals(sheet.scores(column).to_numpy(np.float64) if numbers is None else numbers)
    failed = failed | np.isin(values, _numbers_among(failures))
    return pd.Series(np.where(failed, FAILED, values) if failed.any() else values, index=cells.index, copy=False)


def _without_percent_signs(
    sheet: Sheet, column: str, cells: pd.Series, spec: ScoreMeaning, origin: Origin
) -> pd.Series:
    """41.24% is 41.24 once the scale says how it meets a threshold."""
    if not (has_sign := cells.str.endswith("%")).any():
        return cells
    bare = cells.str.removesuffix("%").str.strip()
    is_number = bare.str.fullmatch(_NUMBER)
    if not (has_sign := has_sign & is_number).any():
        return cells
    if spec.scale not in {"percent", "raw"}:
        raise sheet.error(column, has_sign, f"these are percentages. Declare {origin.setting('scale', 'percent')}.")
    # Beside 41%, a plain 0.41 could be either. Zero and the codes of failure mean the same on both scales.
    is_sure = pd.to_numeric(bare.mask(has_sign), errors="coerce").isin([0, *_numbers_among(spec.failures or ())])
    if (plain := is_number & ~has_sign & ~is_sure).any():
        raise sheet.error(
            column,
            plain,
            "the column has numbers both with and without a percent sign. Write them one way or, if this is a code "
            f"for no output, declare it: {origin.setting('failures', cells[plain].iloc[0])}.",
        )
    return cells.mask(has_sign, bare)


def _only_numbers(cells: pd.Series) -> NDArray[np.float64] | None:
    """The values of the usual column, of finite numbers and empty cells, which Arrow confirms at once. Else None."""
    try:
        numbers = pa.array(cells.mask(cells == "")).cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    values: NDArray[np.float64] = numbers.to_numpy(zero_copy_only=False)
    return values if np.isfinite(values).sum() == len(numbers) - numbers.null_count else None


def _numbers_among(codes: Sequence[float | str]) -> list[float]:
    numbers = []
    for code in codes:
        with suppress(ValueError):
            numbers.append(float(code))
    return numbers
