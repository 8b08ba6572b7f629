"""Which of an analysis's contrasts are adjusted together."""

from radlock.plan.analyses import Adjustment
from radlock.plan.comparisons import Comparison

_AXES = {"groups": "group", "prompts": "prompt", "models": "model", "subsets": "subset", "findings": "finding"}


def family_key(adjust: Adjustment, comparison: Comparison, group: str, finding: str) -> tuple[str, ...] | None:
    """Equal for the rows of one family, and starting with the analysis. None for a row that is not a contrast."""
    if not any(value for name, value in vars(comparison).items() if name.startswith("vs_") or name == "gap"):
        return None
    coordinates = vars(comparison) | {"group": group, "finding": finding, "macro": finding == "macro"}
    varying = {_AXES[name] for name in adjust.over}
    return tuple("*" if name in varying else str(value) for name, value in coordinates.items())
