"""A PACS export: each image among its files becomes an item, with the labels of its examination."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from radlock.core.errors import RadlockError, counted, some
from radlock.datasets.cohort.records import EXAMINATION, Records, flow_step
from radlock.datasets.dicom.attributes import attributes_of
from radlock.datasets.dicom.headers import read_headers
from radlock.datasets.dicom.simulated import image_files, simulate
from radlock.datasets.dicom.sorting import DAMAGED, SCREENSHOTS, reasons_to_leave_out
from radlock.datasets.dicom.spec import Dicom
from radlock.datasets.table import read as table
from radlock.io.tables.ids import are_placeholders
from radlock.io.tables.matching import respelled

__all__ = ["image_files", "read", "simulate"]

_KEYWORDS = {"accession": "AccessionNumber", "study_uid": "StudyInstanceUID"}
_ID_COLUMNS = {"sop_instance_uid": "SOPInstanceUID", "path": "file", "examination": EXAMINATION}
_TO_EXCLUDE = "count them as exclusions with 'bad_images: exclude'."


def read(spec: Dicom, files: dict[str, Path]) -> Records:
    """Return an item for each image that the table labels. The flow accounts for every other file and row."""
    rows, folder = table.read(spec.as_table(), files), files["images"]
    headers = read_headers(folder)
    headers[EXAMINATION] = headers[_KEYWORDS[spec.join]]
    reasons = reasons_to_leave_out(spec, headers, folder)
    if reasons[DAMAGED].any() and spec.bad_images == "stop":
        damaged = headers["file"][reasons[DAMAGED]]
        raise RadlockError(
            f"{folder}: the DICOM header is unreadable or cut off in {counted(len(damaged), 'file')}: {some(damaged)}. "
            f"Export them again, or {_TO_EXCLUDE}"
        )
    is_image = ~pd.DataFrame(reasons).any(axis=1)
    is_labelled = headers[EXAMINATION].isin(rows.items["id"])
    lacking = rows.items[~rows.items["id"].isin(headers[EXAMINATION][is_image])]
    if len(lacking):
        _refuse_or_allow(spec, files, lacking["id"], headers[is_image], headers[reasons[SCREENSHOTS]])
    reasons["Images of examinations that are not in the table"] = is_image & ~is_labelled
    is_kept = is_image & is_labelled
    if spec.views:
        reasons |= _other_views(spec.views, headers["ViewPosition"].str.upper(), is_kept, folder)
        is_kept = ~pd.DataFrame(reasons).any(axis=1)
    units = _units(spec, headers, rows.items, is_kept, folder)
    images = _joined(spec, headers[is_kept].assign(unit=units), rows, folder)
    first, *removals = _flow(units, reasons, lacking["unit"])
    # The steps of the table's layout remove no item, and have their counts in their words.
    layout = [step | {"items": first["items"], "units": first["units"]} for step in rows.flow[1:]]
    return replace(images, flow=[first, *layout, *removals])


def _refuse_or_allow(
    spec: Dicom, files: dict[str, Path], lacking: pd.Series, images: pd.DataFrame, captures: pd.DataFrame
) -> None:
    """Raise for the table's rows that have no image, unless the plan counts them and no slip explains them."""
    keyword, other = _KEYWORDS[spec.join], next(name for name in _KEYWORDS if name != spec.join)
    if lacking.isin(images[_KEYWORDS[other]]).any():
        remedy = f"The headers have these as {_KEYWORDS[other]}, so set 'join: {other}'."
    elif pairs := respelled(list(lacking), list(images[EXAMINATION].unique())):
        remedy = f"The table and the headers write them differently: {some(pairs, 2)}. Export the column as text."
    elif spec.bad_images == "exclude" and len(images):
        return
    elif spec.secondary_captures == "leave_out" and lacking.isin(captures[EXAMINATION]).any():
        remedy = (
            "Some have only secondary captures. If those are radiographs, set 'secondary_captures: keep'. "
            f"Otherwise {_TO_EXCLUDE}"
        )
    else:
        remedy = f"Supply their images, or {_TO_EXCLUDE}"
    raise RadlockError(
        f"{files['table']}: no image in {files['images']} has the {keyword} of {counted(len(lacking), 'row')}: "
        f"{some(lacking)}. {remedy}"
    )


def _other_views(views: list[str], found: pd.Series, among: pd.Series, folder: Path) -> dict[str, pd.Series]:
    is_chosen = found.isin([view.upper() for view in views])
    if not (is_chosen & among).any():
        there = some(sorted(set(found[among]) - {""})) or "none"
        raise RadlockError(f"{folder}: no labelled image has one of the 'views'. Their View Positions are: {there}.")
    return {
        "Excluded: view not recorded": among & (found == ""),
        f"Excluded: view is not {' or '.join(views)}": among & (found != "") & ~is_chosen,
    }


def _units(spec: Dicom, headers: pd.DataFrame, rows: pd.DataFrame, is_kept: pd.Series, folder: Path) -> pd.Series:
    """Return each file's patient, which is null only for a file that is left out."""
    patients = headers["PatientID"].mask(are_placeholders(headers["PatientID"]))
    # An accession number that two sites have both used would give one patient's image another's labels.
    is_shared = patients[is_kept].groupby(headers[EXAMINATION][is_kept]).nunique() > 1
    if is_shared.any():
        raise RadlockError(
            f"{folder}: images with different Patient IDs have the same {_KEYWORDS[spec.join]}: "
            f"{some(is_shared.index[is_shared])}. Remove the strays"
            + (", or label by study UID with 'join: study_uid'." if spec.join == "accession" else ".")
        )
    if spec.unit:
        return headers[EXAMINATION].map(rows.set_index("id")["unit"]).astype("str")
    if (unknown := is_kept & patients.isna()).any():
        raise RadlockError(
            f"{folder}: the Patient ID is empty or a placeholder in {counted(unknown.sum(), 'image')}: "
            f"{some(headers['file'][unknown])}. Name the table's column of patients under 'unit', or set "
            "'unit: none' if each examination is of another patient."
        )
    return patients


def _joined(spec: Dicom, images: pd.DataFrame, rows: Records, folder: Path) -> Records:
    images = images.reset_index(drop=True)
    ids = images[_ID_COLUMNS[spec.image_id]]
    if (ids == "").any():
        raise RadlockError(f"{folder}: no SOP Instance UID in {some(images['file'][ids == ''])}. Set 'image_id: path'.")
    if ids.duplicated().any():
        raise RadlockError(
            f"{folder}: 'image_id: examination' needs one image in each, and there are more in "
            f"{some(ids[ids.duplicated()].unique())}. Choose 'views', or name the images by UID or path."
        )
    places = pd.Index(rows.items["id"]).get_indexer(images[EXAMINATION])
    own, labels = (frame.iloc[places].reset_index(drop=True) for frame in (rows.items, rows.labels))
    # An attribute that the plan takes from the table replaces the headers'.
    items = own.assign(id=ids, **images[["unit", "file", EXAMINATION]])
    items = items.join(attributes_of(images).drop(columns=list(spec.attributes), errors="ignore"))
    return Records(items, labels, units_known=spec.unit is None or spec.unit_column is not None)


def _flow(units: pd.Series, reasons: dict[str, pd.Series], lacking: pd.Series) -> list[dict[str, Any]]:
    """Return the counted steps. A row without an image counts as one item, so that the steps add up."""
    first = "Files in the export" + (", and rows of the table without an image" if len(lacking) else "")
    left = pd.concat([units, lacking], keys=["file", "row"])
    removals = {step: [("file", at) for at in mask.index[mask]] for step, mask in reasons.items()}
    removals["Excluded: image missing"] = [("row", at) for at in lacking.index]
    flow = [flow_step(first, len(left), left.nunique())]
    for step, places in removals.items():
        if places:
            removed, left = left.loc[places], left.drop(places)
            flow.append(flow_step(step, len(left), left.nunique(), removed, flow[-1]["units"] - left.nunique()))
    return flow
