"""What each image's DICOM header says of the patient, as it is written there."""

import pandas as pd

from radlock.core.job import Job
from radlock.imaging.decode import UndecodableError, read_pinned, undecodable

_KEYWORDS = {"sex": "PatientSex", "age": "PatientAge"}


def read_headers(job: Job, media: pd.DataFrame) -> pd.DataFrame:
    """A row for each image, except those already found to be bad."""
    from radlock.imaging import dicom  # Slow to import, and most datasets have no need of it.

    usable, rows = media[media["decodes"].astype(bool)], []
    for item, location, sha256 in zip(usable["id"], usable["location"], usable["sha256"], strict=True):
        path = job.resolve(location)
        try:
            rows.append([item, *dicom.header(read_pinned(path, sha256), list(_KEYWORDS.values()))])
        except dicom.DicomError as error:
            raise undecodable(path, UndecodableError(error)) from None
        job.progress(len(rows), len(usable), "headers")
    return pd.DataFrame(rows, columns=["id", *_KEYWORDS], dtype="str")
