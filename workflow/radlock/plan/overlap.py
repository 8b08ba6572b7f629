"""Whether a model was trained on the data that it is evaluated on."""

import re

from radlock.plan.schema import Plan

# Names of one collection of images, or of a collection taken from it.
_SAME_IMAGES = {
    "nih": (
        "chestxray14",
        "chestxray8",
        "cxr14",
        "cxr8",
        "nihcxr",
        "nihcxr14",
        "nihchestxray",
        "nihchestxray14",
        "rsna",
        "rsnapneumonia",
    ),
    "mimiccxr": ("mimic", "mimiccxrjpg"),
    "chexpert": ("chexpertplus",),
    "vindrcxr": ("vindr", "vinbigdata"),
    "indiana": ("openi", "iuxray"),
}
_COLLECTION = {alias: name for name, aliases in _SAME_IMAGES.items() for alias in aliases}


def _collections(names: list[str]) -> set[str]:
    plain = (re.sub(r"[\W_]", "", name.lower()) for name in names)
    return {_COLLECTION.get(name, name) for name in plain}


def training_overlap(plan: Plan, model: str, dataset: str) -> str:
    """`yes`, `none declared`, or `unknown` if the model's training data are not declared."""
    trained_on = plan.models[model].trained_on
    if trained_on is None:
        return "unknown"
    evaluated = _collections([dataset, *plan.datasets[dataset].origin])
    return "yes" if evaluated & _collections(trained_on) else "none declared"
