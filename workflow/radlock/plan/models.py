"""The kinds of model."""

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from radlock.core.spec import Location
from radlock.plan.kinds import Kind
from radlock.plan.sources import File, Weights


class Model(Kind):
    """What every kind of model has."""

    trained_on: list[str] | None = None
    """The datasets that it was trained on. Null is reported as unknown, not as clean."""

    descriptive: ClassVar[frozenset[str]] = frozenset({"label", "trained_on"})
    takes_prompts: ClassVar[bool] = False

    def sources(self) -> dict[str, File | Weights]:
        """The files that the model needs, by role."""
        return {name: value for name, value in self if isinstance(value, File | Weights)}

    @property
    def claims_probabilities(self) -> bool:
        """Whether the Brier score and calibration apply."""
        return False


class DualEncoder(Model):
    """What every model that embeds images and texts in one space has."""

    precision: Literal["float32", "bfloat16", "float16"] = "float32"
    """Of the image tower's arithmetic. Embeddings are stored as float32."""
    logit_scale: float | None = Field(None, gt=0)
    """Multiplies the cosines before the softmax. By default the model's own. It changes no ranking."""

    takes_prompts: ClassVar[bool] = True

    def for_dataset(self, dataset: str) -> Self:
        """The spec with only the settings that apply to one dataset."""
        return self


class Transformers(DualEncoder):
    """A CLIP or SigLIP model in the transformers layout, with its own processor."""

    kind: Literal["transformers"]
    weights: Weights
    """The model's folder. No code from it is run."""

    implementation: ClassVar[str] = "radlock.models.transformers_clip"


class OpenClip(DualEncoder):
    """An open_clip model, with its own preprocessing."""

    kind: Literal["open_clip"]
    weights: Weights
    """A folder with `open_clip_config.json` and the checkpoint."""

    implementation: ClassVar[str] = "radlock.models.open_clip_model"


class Toy(DualEncoder):
    """A tiny CLIP that the run itself fits to simulated radiographs and their captions."""

    kind: Literal["toy"]
    steps: int = Field(1500, ge=0)
    """Optimiser steps."""
    pairs: int = Field(6000, ge=2)
    """Image-caption pairs, drawn apart from any simulated dataset."""
    seed: int = Field(0, ge=0)
    """Seeds the pairs, the initial weights and the batches."""

    implementation: ClassVar[str] = "radlock.models.toy"
    generated: ClassVar[bool] = True

    def sources(self) -> dict[str, File | Weights]:
        return {"weights": Weights(path="weights")}


class Predictions(Model):
    """Scores that someone else made: a row per item and a column per finding, higher meaning present."""

    kind: Literal["predictions"]
    file: File | None = None
    """One table, for every dataset that the model is evaluated on."""
    files: dict[str, File] | None = None
    """Or a table per dataset."""
    id: str = "id"
    """The column that names each item."""
    column: str = "{finding}"
    """The name of each finding's column, such as `prob_{finding}`."""
    columns: dict[str, str] = Field({})
    """Finding to column, where the pattern does not fit."""
    probabilities: bool = False
    """Whether the makers present the scores as probabilities. The Brier score and calibration need this."""

    implementation: ClassVar[str] = "radlock.models.predictions"

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.file is None) == (self.files is None):
            raise ValueError("give exactly one of: file, files.")
        return self

    def sources(self) -> dict[str, File | Weights]:
        return {**super().sources(), **{self.role(dataset): file for dataset, file in (self.files or {}).items()}}

    def references(self) -> list[tuple[Location, str, str]]:
        return [(("files", dataset), dataset, "datasets") for dataset in self.files or {}]

    def role(self, dataset: str) -> str:
        return "file" if self.file else f"file.{dataset}"

    def column_of(self, finding: str) -> str:
        return self.columns.get(finding, self.column.replace("{finding}", finding))

    @property
    def claims_probabilities(self) -> bool:
        return self.probabilities


KINDS: dict[str, type[Model]] = {
    "transformers": Transformers,
    "open_clip": OpenClip,
    "toy": Toy,
    "predictions": Predictions,
}
