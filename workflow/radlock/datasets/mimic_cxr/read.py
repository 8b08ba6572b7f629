"""MIMIC-CXR-JPG: images, splits and labels in three tables, and the patients in MIMIC-IV."""

from pathlib import Path

import numpy as np
import pandas as pd

from radlock.datasets.chexpert.mentions import read_mentions, simulated_mentions
from radlock.datasets.cohort.joins import rows_for
from radlock.datasets.cohort.records import EXAMINATION, Records
from radlock.datasets.mimic_cxr.spec import MimicCxr
from radlock.io.tables.ids import among
from radlock.io.tables.sheet import Sheet
from radlock.synthetic.population import Population, write_as_named

ID, PATIENT, STUDY = "dicom_id", "subject_id", "study_id"


def read(spec: MimicCxr, files: dict[str, Path]) -> Records:
    """Return the images, each with its study's labels and its official split."""
    images, labelled = Sheet.read(files["metadata"], ID), Sheet.read(files["table"], STUDY)
    ids, patients, studies = images.ids(ID), images.required(PATIENT), images.required(STUDY)
    if (unknown := ~among(labelled.ids(STUDY), studies)).any():
        raise labelled.error(STUDY, unknown, f"not in {images.name}.")
    items = pd.DataFrame(
        {
            "id": ids,
            "unit": patients,
            "file": "s" + studies + "/" + ids + ".jpg",
            "split": rows_for(Sheet.read(files["splits"], ID), ID, ids).required("split").set_axis(ids.index),
            EXAMINATION: studies,
            **(_sex_and_age(images, Sheet.read(files["patients"], PATIENT)) if spec.patients else {}),
            "view": images.attribute("ViewPosition", "view"),
        }
    )
    labels = read_mentions(spec, labelled).set_axis(labelled.ids(STUDY))
    records = Records(items, labels.reindex(studies).set_axis(ids.index)).keep([True] * len(ids), "In the table")
    # Not the same as a row of blanks, which may count as negative.
    return records.keep(among(studies, labels.index), "Study not in the table of labels")


def _sex_and_age(images: Sheet, patients: Sheet) -> dict[str, pd.Series]:
    """Dates are shifted by patient, and MIMIC-IV gives each patient's age in one such year."""
    born = patients.years("anchor_year") - patients.attribute("anchor_age", "age")
    known = pd.DataFrame({"sex": patients.attribute("gender", "sex"), "born": born}).set_axis(patients.ids(PATIENT))
    known = known.reindex(images.required(PATIENT)).set_axis(images.cells.index)
    return {"sex": known["sex"], "age": images.years("StudyDate") - known["born"]}


def simulate(spec: MimicCxr, population: Population, files: dict[str, Path]) -> tuple[list[str], list[str]]:
    """Write the tables. Returns each image's id, and its path in the folder or archive."""
    items = population.items
    ids = [f"{population.seed:08x}-{row:08x}" for row in range(len(items))]
    keys = pd.DataFrame({ID: ids, PATIENT: 10_000_000 + items["patient"], STUDY: 50_000_000 + items.index})
    other = spec.held_out or ("test" if spec.split == "train" else "train")
    tables = {
        "table": keys[[PATIENT, STUDY]].join(simulated_mentions(spec, population)),
        "metadata": keys.assign(ViewPosition=items["view"], StudyDate=21800506),
        "splits": keys.assign(split=np.where(items["held_out"], other, spec.split)),
        "patients": keys[[PATIENT]]
        .assign(gender=items["sex"], anchor_age=items["age"], anchor_year=2180)
        .drop_duplicates(PATIENT),
    }
    for role in tables.keys() & files.keys():
        write_as_named(tables[role], files[role])
    return ids, [f"files/p10/p{patient}/s{study}/{name}.jpg" for name, patient, study in keys.to_numpy()]
