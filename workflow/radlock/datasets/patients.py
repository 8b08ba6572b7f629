"""Seeded draws of patients."""

import numpy as np
import pandas as pd

from radlock.plan.datasets import PatientSample


def sample_units(units: pd.Series, sample: PatientSample) -> np.ndarray:
    """From the sorted distinct ids, so that the order of a file's rows does not matter."""
    patients = sorted(units.unique())
    if all(patient.isascii() and patient.isdigit() for patient in patients):
        patients.sort(key=int)
    return np.random.default_rng(sample.seed).choice(patients, round(sample.share * len(patients)), replace=False)
