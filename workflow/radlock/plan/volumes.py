"""How a dataset's files become CT volumes in Hounsfield units."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from radlock.core.spec import Invalid, Spec

DIRECTIONS = {"L": (0, 1), "R": (0, -1), "P": (1, 1), "A": (1, -1), "S": (2, 1), "I": (2, -1)}
"""By letter, the axis of the patient's (left, posterior, superior) frame, and the sign along it."""


class Volumes(Spec):
    """What is given here replaces what a file says of itself. What neither says is an error."""

    axes: str | None = None
    """Where each axis of the stored array points as its index grows: three of L, R, P, A, S and I, such as `LPS`."""
    spacing: list[Annotated[float, Field(gt=0)]] | None = Field(None, min_length=3, max_length=3)
    """Millimetres along each axis of the stored array."""
    slope: float | None = Field(None, gt=0)
    """With `intercept`, turns the stored values into Hounsfield units."""
    intercept: float | None = None
    """See `slope`."""
    array: str | None = None
    """The array's name in an NPZ file that holds several."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.axes is not None and sorted(DIRECTIONS.get(each, (3,))[0] for each in self.axes) != [0, 1, 2]:
            raise Invalid(("axes",), f"give one each of L or R, P or A, and S or I, unlike '{self.axes}'.")
        if (self.slope is None) != (self.intercept is None):
            raise ValueError("'slope' and 'intercept' go together.")
        return self
