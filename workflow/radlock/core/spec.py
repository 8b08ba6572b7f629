"""The base of every validated setting, and the wording of validation errors."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from radlock.core.errors import suggest

Location = tuple[str | int, ...]


class Spec(BaseModel):
    """Frozen settings that refuse an unknown key, and suggest the nearest known one."""

    # A command uses few of the many specs, so each one's validator is built when it is first needed.
    model_config = ConfigDict(extra="forbid", frozen=True, validate_default=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, value: Any) -> Any:
        value = cls.expand(value)
        for key in value if isinstance(value, dict) else ():
            if key not in cls.model_fields:
                raise Invalid((key,), f"unknown key '{key}'. {suggest(str(key), cls.model_fields)}")
        return value

    @classmethod
    def expand(cls, value: Any) -> Any:
        """Turn a shorthand into the full mapping."""
        return value

    def plain(self, **options: Any) -> dict[str, Any]:
        """Return the settings as JSON values, with every default written out."""
        return self.model_dump(mode="json", serialize_as_any=True, **options)

    def replace(self, **changes: Any) -> Self:
        """Return a copy with these fields changed, which is not validated again."""
        return self.model_copy(update=changes)


def describe_fields() -> None:
    """Have the specs that are imported after this take each field's description from its docstring.

    That parses their source, which takes longer than importing them, so only the makers of the docs ask for it.
    """
    Spec.model_config["use_attribute_docstrings"] = True


class Invalid(ValueError):
    """Raised in a validator to point below the value that is being validated."""

    def __init__(self, location: Location, message: str) -> None:
        super().__init__(message)
        self.location = location


def first_problem(error: ValidationError) -> tuple[Location, str]:
    """Return where the first fault of a validation lies, and a message for the user."""
    problem = error.errors()[0]
    location, context = problem["loc"], problem.get("ctx", {})
    if isinstance(cause := context.get("error"), ValueError):
        return (*location, *getattr(cause, "location", ())), str(cause)
    if problem["type"] == "missing":
        return location, f"'{location[-1]}' is required."
    if problem["type"] == "literal_error":
        choices = [choice.strip(" '") for choice in context["expected"].replace(" or ", ",").split(",")]
        return location, f"'{problem['input']}' is not allowed. {suggest(str(problem['input']), choices)}"
    if problem["type"] == "string_type" and isinstance(problem["input"], dict):
        return location, "expected text. Text that starts with { needs quotes."
    return location, f"{problem['msg']}, not {problem['input']!r:.60}."


def as_list(value: Any) -> Any:
    """Let one value stand for a list of one."""
    return value if value is None or isinstance(value, list | tuple) else [value]
