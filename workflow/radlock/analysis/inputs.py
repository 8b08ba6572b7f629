"""What an evaluation works from. Reading it needs none of the statistics, which are slow to import."""

from dataclasses import dataclass

from radlock.datasets.cohort.records import Records
from radlock.models.scores import Scores


@dataclass(frozen=True)
class Inputs:
    """All the data of an evaluation: each dataset's cohort, and each model's scores on it."""

    cohorts: dict[str, Records]
    scores: dict[tuple[str, str], dict[str, Scores]]
    """By model and dataset, then by prompt."""
    threads: int = 1
    by_image: "Inputs | None" = None
    """The same before any images were pooled into examinations."""
    is_rehearsal: bool = False
    """Whether every file was made up, so that one need not bear out another."""
