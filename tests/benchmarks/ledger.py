"""What the ledger costs for 100 sets of scores on 25,000 simulated items: its size, writing it, and consulting it."""

import os
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd

from radlock.analysis.inputs import Inputs
from radlock.analysis.ledger.noting import note_evaluation
from radlock.analysis.ledger.sources import data_fingerprints
from radlock.analysis.ledger.survey import Survey
from radlock.analysis.results import Results
from radlock.analysis.rows import RowMaker
from radlock.analysis.table import VERDICTS, as_frame
from radlock.datasets.cohort.records import Records
from radlock.models.scores import Scores
from radlock.plan.study import parse_plan
from radlock.registration import ledger
from radlock.registration.status import Fingerprints
from tests.benchmarks._size import sized
from tests.support import micro

ITEMS, FINDINGS, SETS, MEGABYTES = sized(25_000, 2000), [f"f{number}" for number in range(14)], sized(100, 8), 4


def maker_of(records, scores):
    plan = micro.plan(models=list(scores)) | {"hypotheses": {}}
    plan["datasets"]["site"]["findings"] = FINDINGS
    plan["models"] = {name: {"kind": "predictions", "file": f"{name}.csv"} for name in scores}
    plan, pairs = parse_plan(plan), {(name, "site"): {"": Scores(table)} for name, table in scores.items()}
    fingerprints = Fingerprints({"site": data_fingerprints(plan.datasets["site"], [])}, {pair: [] for pair in pairs})
    return RowMaker(plan, Inputs({"site": records}, pairs)), fingerprints


def main():
    rng, ids = np.random.default_rng(0), pd.Index([f"ACC{number:07}" for number in range(ITEMS)])
    labels = pd.DataFrame(rng.random((ITEMS, len(FINDINGS))) < 0.05, columns=FINDINGS).astype("Int8")
    records = Records(pd.DataFrame({"id": ids, "unit": ids, "sex": rng.choice(["F", "M"], ITEMS)}), labels)
    # The sets correlate as seeds of one network do.
    shared = 1.5 * labels.to_numpy(float) + rng.normal(size=labels.shape)
    scores = {f"m{n}": pd.DataFrame(shared + 0.4 * rng.normal(size=shared.shape), ids, FINDINGS) for n in range(SETS)}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["XDG_STATE_HOME"] = folder
        maker, fingerprints = maker_of(records, scores)
        maker.sample("main", "site").masks  # noqa: B018
        results = Results(*[as_frame([], VERDICTS)] * len(Results.__dataclass_fields__))
        start = time.process_time()
        note_evaluation(maker, fingerprints, results)
        written = time.process_time() - start
        size = sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file()) / 1e6
        maker, fingerprints = maker_of(
            records, {"old": scores["m7"].round(1), "new": pd.DataFrame(shared, ids, FINDINGS)}
        )
        start = time.process_time()
        shares = [each.share for each in Survey(maker, [], fingerprints, ledger.entries()).seen()]
        consulted = time.process_time() - start
    print(f"{size:.1f} MB; {written:.1f} CPU seconds to write, {consulted:.1f} to look for two models; found {shares}")
    missed = [] if shares == ["tenth", "none"] else ["the rounded set, and only it, is recognised"]
    return missed if size <= MEGABYTES else [*missed, f"at most {MEGABYTES} MB"]
