"""The kinds of dataset."""

from typing import Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from radlock.core.spec import Invalid, as_list
from radlock.plan import nih_files
from radlock.plan.decoding import Decoding
from radlock.plan.kinds import Kind, choose_kind
from radlock.plan.selection import Condition
from radlock.plan.sources import File, Images


class Dataset(Kind):
    """What every kind of dataset has."""

    split: str = "all"
    """The split to evaluate, or `all`."""
    held_out: str | None = None
    """A second split, on which thresholds are chosen. It may share no patient or image with the first."""
    only: File | None = None
    """A table whose first column lists the items to keep."""
    exclude: dict[str, Condition] = Field({})
    """Per attribute, the items to leave out. They are applied in alphabetical order, and counted."""
    images: Images | None = None
    """Null if only files of predictions are evaluated."""
    decoding: Decoding = Decoding()
    """How DICOM files become 8-bit pixels."""
    bad_images: Literal["stop", "exclude"] = "stop"
    """What happens when an image is missing or will not decode. Exclusions are counted."""
    origin: list[str] = Field([])
    """The public datasets that these images are or come from, to compare with each model's `trained_on`."""
    credit: str | None = None
    """The acknowledgement that the data's terms ask for; printed in the report."""

    descriptive: ClassVar[frozenset[str]] = frozenset({"label", "origin", "credit"})
    label_role: ClassVar[str] = "table"
    """Which of `tables()` holds the labels."""

    @model_validator(mode="after")
    def _distinct_splits(self) -> Self:
        if self.held_out and self.split in {"all", self.held_out}:
            raise Invalid(("held_out",), f"the evaluated split '{self.split}' includes the held-out one.")
        return self

    def tables(self) -> dict[str, File]:
        """The files that the reader needs, by role."""
        return {name: value for name, value in self if isinstance(value, File)}

    def media(self) -> Images | None:
        return self.images

    def attribute_names(self) -> list[str]:
        raise NotImplementedError

    def finding_names(self) -> list[str] | None:
        """None if only the data can tell."""
        return None


class Nih(Dataset):
    """NIH ChestX-ray14, with its splits `test` and `train_val` and the attributes `sex`, `age` and `view`."""

    kind: Literal["nih"]
    split: Literal["test", "train_val", "all"] = "test"
    held_out: Literal["test", "train_val"] | None = None
    table: File = nih_files.TABLE
    """Any version of `Data_Entry_2017`. By default v2020."""
    test_list: File = nih_files.TEST_LIST
    """The names in the official test split."""
    train_val_list: File = nih_files.TRAIN_VAL_LIST
    """The names in the official training and validation split."""
    images: Images | None = nih_files.ARCHIVES
    """By default NIH's twelve archives, 45 GB."""
    origin: list[str] = Field(["nih"])
    credit: str | None = nih_files.CREDIT

    implementation: ClassVar[str] = "radlock.datasets.nih"

    def attribute_names(self) -> list[str]:
        return ["sex", "age", "view"]

    def finding_names(self) -> list[str]:
        return list(nih_files.FINDINGS)


class Table(Dataset):
    """Any table with a row per image and a column per finding."""

    kind: Literal["table"]
    table: File
    """CSV, TSV, Parquet or xlsx."""
    id: str = "id"
    """The column that names each item."""
    unit: str | None
    """The column that names the patient. Null if there is none: items are then resampled, and the report says so."""
    file: str | None = None
    """The column with each image's path in the folder or archive. By default, the id."""
    split_column: str | None = None
    """The column that `split` and `held_out` refer to."""
    findings: dict[str, str] = Field(min_length=1)
    """A list of columns, or finding to column. Values are 1, 0, or empty for unknown."""
    attributes: dict[str, str] = Field({})
    """A list of columns, or attribute to column. `sex` becomes F or M, and `age` years."""

    implementation: ClassVar[str] = "radlock.datasets.table"

    @field_validator("findings", "attributes", mode="before")
    @classmethod
    def _named_as_columns(cls, value: Any) -> Any:
        if isinstance(value, list | str) and all(isinstance(name, str) for name in as_list(value)):
            return {name: name for name in as_list(value)}
        return value

    @model_validator(mode="after")
    def _usable_names(self) -> Self:
        if self.split != "all" and not self.split_column:
            raise Invalid(("split",), "'split' needs a 'split_column'.")
        for key, taken in (("findings", {"id", "macro"}), ("attributes", {"id", "unit", "file", "split", "sha256"})):
            for name in taken & getattr(self, key).keys():
                raise Invalid((key,), f"'{name}' is reserved. Give it another name, as in {{other_name: {name}}}.")
        return self

    def attribute_names(self) -> list[str]:
        return sorted(self.attributes)

    def finding_names(self) -> list[str]:
        return sorted(self.findings)


class Simulated(Dataset):
    """Drawn chest radiographs with visible findings, in the splits `test` and `validation`."""

    kind: Literal["simulated"]
    patients: int = Field(1000, ge=1)
    """Each has one or more images."""
    seed: int = Field(0, ge=0)
    """Seeds the patients and the pixels."""
    faint_above_age: float | None = None
    """Plants an age gap: above this age, lesions have less contrast."""
    faint_contrast: float = Field(0.3, ge=0, le=1)
    """The share of contrast that they keep."""

    implementation: ClassVar[str] = "radlock.datasets.simulated"
    generated: ClassVar[bool] = True
    FINDINGS: ClassVar[tuple[str, ...]] = ("Cardiomegaly", "Consolidation", "Effusion", "Nodule", "Pneumothorax")

    def tables(self) -> dict[str, File]:
        return {**super().tables(), "table": File(name="labels.csv")}

    def media(self) -> Images:
        return Images(path="images")

    def attribute_names(self) -> list[str]:
        return ["sex", "age", "view"]

    def finding_names(self) -> list[str]:
        return list(self.FINDINGS)


KINDS: dict[str, type[Dataset]] = {"nih": Nih, "table": Table, "simulated": Simulated}


def parse_dataset(value: Any) -> Dataset:
    return choose_kind(value, KINDS, "radlock.datasets")
