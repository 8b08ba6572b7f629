"""Models trained on chest radiographs."""

from radlock.plan.models import Model

KINDS: dict[str, type[Model]] = {}
