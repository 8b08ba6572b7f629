"""Print the plan reference from the schema: python docs/make_reference.py > docs/plan-reference.md"""

import inspect
import json
from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from radlock.core.spec import Spec, describe_fields

describe_fields()

# ruff: noqa: E402
from radlock.plan import datasets
from radlock.plan import kinds as plan_kinds
from radlock.plan.analysis_kind import ANALYSES
from radlock.plan.schema import Plan


def _parts(annotation: Any) -> Iterator[Any]:
    yield annotation
    for argument in () if get_origin(annotation) is Literal else get_args(annotation):
        yield from _parts(argument)


def _specs(field: FieldInfo) -> list[type[Spec]]:
    return [part for part in _parts(field.annotation) if isinstance(part, type) and issubclass(part, Spec)]


def _row(name: str, field: FieldInfo, description: str) -> str:
    choices = [
        f"`{each}`" for part in _parts(field.annotation) if get_origin(part) is Literal for each in get_args(part)
    ]
    values = ", ".join([*choices, *(f"[{spec.__name__}](#{spec.__name__.lower()})" for spec in _specs(field))])
    shown = "" if field.is_required() else json.dumps(field.default, default=lambda spec: "preset" * 9)
    default = (
        "required"
        if field.is_required()
        else ""
        if shown in {"null", "{}", "[]"}
        else f"`{shown}`"
        if len(shown) < 40
        else "preset"
    )
    return f"| `{name}` | {values} | {default} | {' '.join(description.split())} |"


def reference() -> str:
    pending: list[type[Spec]] = [
        Plan,
        datasets.Dataset,
        *plan_kinds.specs_of(plan_kinds.DATASETS).values(),
        *plan_kinds.specs_of(plan_kinds.MODELS).values(),
        *plan_kinds.specs_of(ANALYSES).values(),
    ]
    lines, done = ["# Plan reference", "", "Generated from the schema by `docs/make_reference.py`."], []
    while pending:
        if (spec := pending.pop(0)) in done:
            continue
        done.append(spec)
        shared = [base for base in spec.__bases__ if issubclass(base, Spec) and base.model_fields]
        shared = [base for base in shared if not base.__name__.startswith("_")]
        lines += ["", f"## {spec.__name__}", "", " ".join(inspect.cleandoc(spec.__doc__ or "").split())]
        links = " and ".join(f"[{base.__name__}](#{base.__name__.lower()})" for base in shared)
        lines[-1] += f" It also has the keys of {links}." if shared else ""
        lines[-1] = lines[-1].strip()
        lines += ["", "| Key | Values | Default | Meaning |", "| --- | --- | --- | --- |"]
        for name, field in spec.model_fields.items():
            if not shared or name in inspect.get_annotations(spec):
                lines.append(_row(name, field, field.description or ""))
                pending += _specs(field)
        pending += shared
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(reference(), end="")
