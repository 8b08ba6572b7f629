"""Every estimate of a bundle, computed again from its rows by the code that a run uses."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from radlock.analysis.evaluate import describe_verdict, evaluate, judge
from radlock.analysis.inputs import Inputs
from radlock.analysis.rows import RowMaker
from radlock.commands.bundle.archive import RESULTS, ROWS, SUMMARIES, Bundle
from radlock.commands.bundle.rows import read_rows
from radlock.commands.verifying.findings import Findings
from radlock.commands.verifying.numbers import WORDING, as_stored, difference, is_hidden_the_old_way
from radlock.core.errors import RadlockError, counted
from radlock.core.machine import usable_cores
from radlock.core.parquet import read_table
from radlock.plan.partial import without
from radlock.plan.schema import Plan
from radlock.registration.records import Record

MAX_DRAWN = 2**32
"""Patients times resamples. Each takes a byte of memory."""


def recompute(bundle: Bundle, chain: list[Record], same_source: bool, findings: Findings) -> None:
    """Compare the bundle's numbers with what its rows give, or note that it has no rows."""
    if (scored := bundle.manifest.scored) is None:
        findings.unchecked.append("the numbers themselves, since the bundle was exported without --with-scores")
        return
    plan = without(chain[-1].parsed, bundle.manifest.absent)
    if not all(model in plan.models and dataset in plan.datasets for model, dataset in scored):
        raise RadlockError("the bundle lists scores of a model or dataset that the plan does not have.")
    inputs = read_rows(bundle.folder / ROWS, scored, usable_cores())
    patients = max(records.items["unit"].nunique() for records in inputs.cohorts.values())
    if patients * max(record.parsed.bootstrap.resamples for record in chain) > MAX_DRAWN:
        raise RadlockError(f"patients times resamples exceed the limit of {MAX_DRAWN:,} for a bundle with scores.")
    estimates, verdicts = bundle.table("estimates"), bundle.table("verdicts")
    # An earlier verdict whose inputs have since changed is quoted from the ledger, and belongs to no analysis.
    quoted, described = verdicts["analysis"] == "", estimates["analysis"].isin(plan.descriptions)
    plans = [record.parsed for record in chain]
    described |= estimates["analysis"].isin(_of_families(plan))
    of_vectors = verdicts["hypothesis"].isin([name for each in plans for name in _resting_on_families(each)]) & ~quoted
    stored = {"estimates": estimates[~described], "verdicts": verdicts[~quoted & ~of_vectors]}
    unhidden = not same_source and is_hidden_the_old_way(plan, estimates)
    maker = RowMaker(plan.replace(report=None) if unhidden else plan, inputs)
    results = evaluate(maker, earlier=list(_earlier(stored["verdicts"], chain, inputs)))
    results = replace(
        results,
        estimates=results.estimates[~results.estimates["analysis"].isin(_of_families(plan))],
        verdicts=results.verdicts[~results.verdicts["hypothesis"].isin(verdicts["hypothesis"][of_vectors])],
    )
    for name, theirs in stored.items():
        ours = as_stored(theirs, getattr(results, name)) if unhidden else getattr(results, name)
        # A status, and so its note among the codes, depends on the authors' ledger and not on the rows.
        if found := difference(theirs, ours, WORDING | {"status", "codes"}):
            findings.problems.append(f"{RESULTS}/{name}.parquet: is not what the bundle's rows give: {found}.")
    for name, ours in results.tables().items():
        if name in stored or not same_source:
            continue
        theirs = read_table(bundle.folder / SUMMARIES / f"{name}.parquet", name)
        if "analysis" in ours:
            ours, theirs = (each[~each["analysis"].isin(_of_families(plan))] for each in (ours, theirs))
        if found := difference(theirs, ours, WORDING):
            findings.problems.append(f"{SUMMARIES}/{name}.parquet: is not what the bundle's rows give: {found}.")
    numbers = f"{counted(len(stored['estimates']), 'estimate')} and {counted(len(stored['verdicts']), 'verdict')}"
    findings.checked.append(f"{numbers}, computed again from the labels and scores")
    if described.any():
        findings.unchecked.append(f"{counted(described.sum(), 'estimate')} that need the images' vectors")
    if of_vectors.any():
        findings.unchecked.append(f"{counted(of_vectors.sum(), 'verdict')} that need the images' vectors")
    if quoted.any():
        findings.unchecked.append(f"{counted(quoted.sum(), 'earlier verdict')} whose inputs are not in the bundle")


def _of_families(plan: Plan) -> list[str]:
    """The analyses of families of prompts, which are scored from vectors that no bundle holds."""
    return [name for name, analysis in plan.analyses.items() if analysis.takes_families]


def _resting_on_families(plan: Plan) -> list[str]:
    own = {name for name, hypothesis in plan.hypotheses.items() if hypothesis.analysis in _of_families(plan)}
    return [name for name in plan.hypotheses if own.intersection(plan.family_of(name))]


def _earlier(verdicts: pd.DataFrame, chain: list[Record], inputs: Inputs) -> Iterator[dict[str, Any]]:
    for record in chain[:-1]:
        version = f"amendment {record.number}" if record.number else "lock"
        for name in verdicts["hypothesis"][verdicts["version"] == version]:
            (verdict,) = judge(RowMaker(record.parsed, inputs), [name])
            yield describe_verdict(record.parsed, verdict) | {"version": version}
