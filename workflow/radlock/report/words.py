"""The words that people use for what the estimates know by keys: groups, subsets and items."""

from collections.abc import Iterable

from radlock.analysis.counts import folded_label
from radlock.plan.datasets import Dataset
from radlock.plan.schema import Plan
from radlock.plan.selection import CROSS, Grouping

OUTCOMES = {"tp": "True positive", "fn": "False negative", "fp": "False positive"}
_SEX_ATTRIBUTES = {"sex", "gender", "patient sex", "patient gender", "patientsex", "sex at birth"}
_SEXES = {"f": "women", "female": "women", "m": "men", "male": "men"}


def capital(text: str) -> str:
    """Return the text with its first letter in upper case, and the rest as it is."""
    return text[:1].upper() + text[1:]


def listed(names: Iterable[str]) -> str:
    """Join the distinct names, of which there is at least one, as in `a, b and c`."""
    *others, last = dict.fromkeys(names)
    return f"{', '.join(others)} and {last}" if others else last


def minus(*names: str) -> str:
    """Join the names that are not empty as a subtraction."""
    return " minus ".join(filter(None, names))


def spaced(key: str) -> str:
    """Return a plan's key with spaces for its underscores."""
    return key.replace("_", " ")


def item_word(dataset: Dataset) -> str:
    """Return what one row of the dataset is, in the singular."""
    if dataset.holds_questions:
        return "question"
    if dataset.pool:
        return "examination"
    if dataset.volume_settings():
        return "scan"
    # A hospital's table with neither images nor a column of examinations has a row for each examination.
    of_images = dataset.has_examinations() or dataset.media() or dataset.also_known_as or dataset.generated
    return "image" if of_images else "examination"


def subset_words(plan: Plan, subset: str) -> str:
    """Return the plan's own name for a subset, or else its conditions."""
    if subset in _names(plan):
        return _names(plan)[subset]
    conditions = [each.describe(spaced(attribute)) for attribute, each in plan.subsets.get(subset, {}).items()]
    return " and ".join(conditions) or subset


def group_words(plan: Plan, label: str) -> str:
    """Return a group's label as people say it, such as `women` for `sex=F`. An unknown label stays as it is."""
    if label in _names(plan):
        return _names(plan)[label]
    if CROSS in label:
        return ", ".join(group_words(plan, part) for part in label.split(CROSS))
    for name, grouping in plan.groups.items():
        if label == f"{name} missing":
            return f"{spaced(name)} not recorded"
        if label == folded_label(name):
            return f"{spaced(name)}, small groups together"
        if label in grouping.bands(name):
            return f"{spaced(name)} {_band(grouping, grouping.bands(name).index(label))}"
        if label.startswith(f"{name}="):
            return _value(name, grouping, label.removeprefix(f"{name}="))
    return label


def _names(plan: Plan) -> dict[str, str]:
    return (plan.report and plan.report.names) or {}


def _band(grouping: Grouping, index: int) -> str:
    edges = [f"{edge:.12g}" for edge in grouping.edges or []]
    if index == 0:
        return f"{edges[0]} or under"
    return f"over {edges[-1]}" if index == len(edges) else f"over {edges[index - 1]} to {edges[index]}"


def _value(name: str, grouping: Grouping, value: str) -> str:
    is_sex = any(spaced(each).casefold() in _SEX_ATTRIBUTES for each in (name, grouping.attribute or ""))
    if is_sex and value.casefold() in _SEXES:
        return _SEXES[value.casefold()]
    return f"{spaced(name)} {value}"
