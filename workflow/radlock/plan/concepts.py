"""The concept route, and its audit."""

from radlock.plan.models import Model

KINDS: dict[str, type[Model]] = {}
