"""Datasets of chest CT. Their files and findings are defaults of plan format 1, and so never change."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from radlock.core.spec import Invalid, as_list
from radlock.plan.datasets import Dataset, PatientSample
from radlock.plan.sources import File, Images
from radlock.plan.volumes import Volumes

CT_RATE_FINDINGS = (
    "Medical material",
    "Arterial wall calcification",
    "Cardiomegaly",
    "Pericardial effusion",
    "Coronary artery wall calcification",
    "Hiatal hernia",
    "Lymphadenopathy",
    "Emphysema",
    "Atelectasis",
    "Lung nodule",
    "Lung opacity",
    "Pulmonary fibrotic sequela",
    "Pleural effusion",
    "Mosaic attenuation pattern",
    "Peribronchial thickening",
    "Consolidation",
    "Bronchiectasis",
    "Interlobular septal thickening",
)
# Third parties' map. CT-CLIP's authors did not publish theirs.
_RAD_CHESTCT_LABELS = {
    "Atelectasis": ["atelectasis"],
    "Bronchiectasis": ["bronchiectasis"],
    "Calcification": ["calcification"],
    "Cardiomegaly": ["cardiomegaly"],
    "Consolidation": ["consolidation"],
    "Emphysema": ["emphysema"],
    "Hiatal hernia": ["hernia"],
    "Interlobular septal thickening": ["septal_thickening"],
    "Lung nodule": ["nodule"],
    "Lung opacity": ["opacity"],
    "Lymphadenopathy": ["lymphadenopathy"],
    "Medical material": [
        "breast_implant",
        "catheter_or_port",
        "chest_tube",
        "clip",
        "gi_tube",
        "hardware",
        "heart_valve_replacement",
        "pacemaker_or_defib",
        "staple",
        "stent",
        "suture",
        "tracheal_tube",
    ],
    "Peribronchial thickening": ["bronchial_wall_thickening"],
    "Pericardial effusion": ["pericardial_effusion"],
    "Pleural effusion": ["pleural_effusion"],
    "Pulmonary fibrotic sequela": ["fibrosis"],
}
_ZENODO = "Download it from https://zenodo.org/records/6406114, under the terms given there."
_PACK = "Pack the volumes into a tar file of this name, or name their folder with 'images: {path: FOLDER}'."


def on_ct_rate_hub(path: str) -> str:
    return f"Sign in at https://huggingface.co/datasets/ibrahimhamamci/CT-RATE, accept its terms, and download {path}."


def _ct_rate_file(folder: str, name: str) -> File:
    return File(name=name, access=on_ct_rate_hub(f"dataset/{folder}/{name}"))


class CtRate(Dataset):
    """CT-RATE, with `sex`, `age`, `manufacturer`, and `chest`: `no` for the series that its makers list as brain."""

    kind: Literal["ct-rate"]
    release: Literal["original", "fixed"]
    """`original` (`valid/`) needs the table's slope and intercept. `fixed` (`valid_fixed/`) is in HU already."""
    split: Literal["valid", "train"] = "valid"
    held_out: Literal["tuning"] | None = None
    tuning: PatientSample | None = None
    """With `held_out: tuning`: the patients who are taken out of `split` to choose thresholds on."""
    table: File
    """The split's `*_predicted_labels.csv`."""
    metadata: File
    """The split's `*_metadata.csv`. It gives every volume's spacing, in both releases."""
    no_chest: File | None
    """The list of brain series. Null leaves out the attribute `chest`."""
    volumes: Volumes = Volumes(axes="LPS")
    """By default the arrays are taken as they are stored, as CT-CLIP's authors take them. `{}` follows the headers."""
    origin: list[str] = Field(["ct-rate"])
    credit: str | None = "CT-RATE is provided by Hamamci et al. A text classifier made its labels from the reports."

    implementation: ClassVar[str] = "radlock.datasets.ct_rate"
    usual_values: ClassVar[dict[str, list[Any]]] = {
        "chest": ["yes"] * 9 + ["no"],
        "manufacturer": ["Philips", "PNMS", "Siemens"],
    }

    @classmethod
    def expand(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        split = "train" if value.get("split") == "train" else "valid"
        folder = split if value.get("release") == "original" else f"{split}_fixed"
        archive = File(name=f"ct-rate-{folder}.tar", access=f"{on_ct_rate_hub(f'dataset/{folder}/')} {_PACK}")
        return {
            "table": _ct_rate_file("multi_abnormality_labels", f"{split}_predicted_labels.csv"),
            "metadata": _ct_rate_file("metadata", f"{'validation' if split == 'valid' else split}_metadata.csv"),
            "no_chest": _ct_rate_file("metadata", f"no_chest_{split}.txt"),
            "images": Images(archives=[archive]),
        } | value

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.held_out is None) != (self.tuning is None):
            raise ValueError("'held_out: tuning' and 'tuning: {share, seed}' go together.")
        for name in ("spacing", "slope"):
            if getattr(self.volumes, name) is not None:
                raise Invalid(("volumes", name), f"'{name}' follows from the metadata table and the release.")
        return self

    def volume_settings(self) -> Volumes:
        return self.volumes

    def attribute_names(self) -> list[str]:
        return ["sex", "age", "manufacturer", *(["chest"] if self.no_chest else [])]

    def native_findings(self) -> list[str]:
        return list(CT_RATE_FINDINGS)


class RadChestCt(Dataset):
    """RAD-ChestCT's public scans, with their labels mapped to CT-RATE's findings."""

    kind: Literal["rad-chestct"]
    split: Literal["train", "valid", "test", "all"] = "all"
    held_out: Literal["train", "valid", "test"] | None = None
    table: File = File(name="Summary_3630.csv", access=_ZENODO)
    """The public scans, and whose they are."""
    train_labels: File = File(name="imgtrain_Abnormality_and_Location_Labels.csv", access=_ZENODO)
    """A column per abnormality and location, as have the other two splits' tables."""
    valid_labels: File = File(name="imgvalid_Abnormality_and_Location_Labels.csv", access=_ZENODO)
    """See `train_labels`."""
    test_labels: File = File(name="imgtest_Abnormality_and_Location_Labels.csv", access=_ZENODO)
    """See `train_labels`."""
    metadata: File | None = File(name="CT_Scan_Metadata_Complete_35747.csv", access=_ZENODO)
    """Null leaves out the attributes."""
    attributes: dict[Literal["sex", "age", "manufacturer", "ethnicity"], str] = Field(
        {"sex": "PatientSex", "age": "PatientAge"}
    )
    """Attribute to column of `metadata`."""
    findings: dict[str, Annotated[list[str], BeforeValidator(as_list), Field(min_length=1)]] = Field(
        _RAD_CHESTCT_LABELS, min_length=1
    )
    """Per finding, the abnormalities that make it positive, in any location."""
    images: Images | None = Images(archives=[File(name="rad-chestct.tar", access=f"{_ZENODO} {_PACK}")])
    """The NPZ files."""
    volumes: Volumes = Volumes(axes="IPL", spacing=[0.8, 0.8, 0.8], array="ct")
    """The files hold bare arrays. The default follows the code that made them."""
    origin: list[str] = Field(["rad-chestct"])
    credit: str | None = "RAD-ChestCT is provided by Draelos et al. (https://zenodo.org/records/6406114)."

    implementation: ClassVar[str] = "radlock.datasets.rad_chestct"

    @model_validator(mode="after")
    def _usable_names(self) -> Self:
        for name in {"id", "macro"} & self.findings.keys():
            raise Invalid(("findings", name), f"'{name}' is reserved.")
        return self

    def volume_settings(self) -> Volumes:
        return self.volumes

    def attribute_names(self) -> list[str]:
        return sorted(self.attributes) if self.metadata else []

    def native_findings(self) -> list[str]:
        return sorted(self.findings)


KINDS: dict[str, type[Dataset]] = {"ct-rate": CtRate, "rad-chestct": RadChestCt}
