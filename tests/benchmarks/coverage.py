"""Coverage of 95% intervals and the rate of false gaps, in simulated studies whose truth is known.

Patients have the numbers of images of NIH's test patients. A patient's findings persist, and their images' scores
share half their variance. Scores are binormal with an AUROC of 0.8 in both sexes.
"""

from statistics import NormalDist

import numpy as np

from radlock.stats.draws import make_draws
from radlock.stats.inference import interval
from radlock.stats.metrics import Column
from tests.benchmarks._shared import nih_table, real_data

STUDIES, RESAMPLES, AUROC, WITHIN = 1000, 1000, 0.8, 0.5
# Name, patients, and how many of them have the finding.
SCENARIOS = [
    ("common", 2797, 800),
    ("common, small study", 300, 90),
    ("rare", 2797, 32),
    ("10 patients", 2797, 10),
    ("2 patients", 2797, 2),
]


def study(rng, sizes, patients, affected):
    sizes = rng.choice(sizes, patients)
    units = np.repeat(np.arange(patients, dtype=np.int32), sizes)
    first = np.r_[True, np.diff(units) > 0]
    labels = ((units < affected) & (first | (rng.random(len(units)) < 0.4))).astype(np.int8)
    noise = np.sqrt(WITHIN) * rng.normal(size=patients)[units] + np.sqrt(1 - WITHIN) * rng.normal(size=len(units))
    return np.sqrt(2) * NormalDist().inv_cdf(AUROC) * labels + noise, labels, units


def main():
    table = nih_table()
    test = table[table["id"].isin((real_data() / "nih-metadata/test_list.txt").read_text().split())]
    sizes, missed = test.groupby("patient").size().to_numpy(), []
    print("Finding | patients | positive patients | resampled | coverage | false gaps")
    for name, patients, affected in SCENARIOS:
        rng, hits = np.random.default_rng(1), {"patients": [], "images": []}
        for _ in range(STUDIES):
            scores, labels, units = study(rng, sizes, patients, affected)
            women = units % 2 == 0
            for resampled in hits if name in {"common", "rare"} else ["patients"]:
                # Rounding the count of images up reuses the draws, and adds only units that hold no item.
                own, count = (
                    (units, patients)
                    if resampled == "patients"
                    else (np.arange(len(units), dtype=np.int32), -(-len(units) // 4096) * 4096)
                )
                column = Column(scores, labels, own, make_draws(count, RESAMPLES, 0))
                overall, female, male = (
                    column.measure(["auroc"], mask)["auroc"][1:] for mask in (np.ones(len(units), bool), women, ~women)
                )
                (low, high), (gap_low, gap_high) = interval(overall, 0.025), interval(female - male, 0.025)
                hits[resampled].append((low <= AUROC <= high, not gap_low <= 0 <= gap_high))
        for resampled, (coverage, false_gaps) in ((key, np.mean(each, axis=0)) for key, each in hits.items() if each):
            print(f"{name} | {patients} | {affected} | {resampled} | {coverage:.1%} | {false_gaps:.1%}", flush=True)
            missed += [name] * bool((name, resampled) == ("common", "patients") and coverage < 0.92)
    return missed
