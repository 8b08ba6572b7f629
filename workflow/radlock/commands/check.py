"""`radlock check`: is the plan valid, what does it need, and can its data answer its questions?"""

from collections.abc import Iterator
from pathlib import Path

from radlock.analysis.counts import cohort_counts
from radlock.analysis.eligibility import unmet_rule
from radlock.analysis.inputs import Inputs
from radlock.analysis.rows import RowMaker
from radlock.commands.at_hand import records_at_hand
from radlock.commands.containers import unreadable_files
from radlock.commands.earlier_looks import advice, earlier_looks
from radlock.commands.hidden import hidden_lines
from radlock.commands.matching import missing_files, notes
from radlock.commands.needs import needs
from radlock.commands.pictures import picture_notes
from radlock.commands.size import forecast_lines
from radlock.commands.this_machine import this_machine
from radlock.core.config import config_for
from radlock.core.errors import RadlockError, counted
from radlock.core.faults import Faults
from radlock.core.home import home_problems
from radlock.datasets.cohort.examinations import as_evaluated
from radlock.datasets.cohort.records import Records
from radlock.io.fetch.store import Store
from radlock.plan.datasets import Dataset
from radlock.plan.schema import Plan
from radlock.plan.study import Study
from radlock.registration.records import as_registered, read_chain, require_unchanged


def check(name: str, mirror: list[Path], cache: Path | None) -> Iterator[str]:
    """Yield the lines to print, and then raise every fault that was found. No model is evaluated."""
    study = Study.find(name)
    plan = as_registered(study.read_plan(), read_chain(study))
    store = Store(study, config_for(name, mirror=mirror, cache=cache))
    yield f"{study.plan_path} is valid. {_lock_state(study, plan)}"
    yield from needs(plan, store)
    faults, found = Faults([*missing_files(plan, store), *unreadable_files(plan, store)]), []
    cohorts: dict[str, Records] = {}
    unpooled: dict[str, Records] = {}
    for dataset, spec in plan.datasets.items():
        records, state = None, "cannot be read"
        with faults.gathered():
            records, state = records_at_hand(spec, store), _why_unread(spec)
        unpooled |= {dataset: records} if records else {}
        found += notes(plan, dataset, records, store, faults)
        found += picture_notes(plan, dataset, records, store)
        if spec.from_headers:
            yield f"\nDataset {dataset} takes {' and '.join(spec.from_headers)} from its images."
        elif records:
            with faults.gathered():
                cohort = as_evaluated(spec, records)
                yield from _cohort(plan, dataset, cohort)
                cohorts[dataset] = cohort
        else:
            yield f"\nDataset {dataset} {state}."
    for key, analysis in plan.analyses.items():
        for dataset in (dataset for dataset in analysis.datasets if dataset in cohorts):
            with faults.gathered():
                yield from _eligible_findings(plan, cohorts, key, dataset, faults)
    if not faults.messages:
        yield from hidden_lines(plan, cohorts)
        yield from forecast_lines(plan, cohorts)
        chain = read_chain(study)
        if lines := advice(plan, earlier_looks(plan, chain, store, unpooled)[1], locked=bool(chain)):
            yield "\n".join(["", *lines])
    yield from this_machine(plan, store, faults)
    yield from (f"\nWarning: {problem}" for problem in home_problems())
    yield from (f"\nWarning: {note.text}" for note in found if not note.stops)
    faults.add(*(note.text for note in found if note.stops))
    faults.stop(f"{name} would stop before its estimates, for {counted(len(faults.messages), 'fault')}:")


def _why_unread(spec: Dataset) -> str:
    if spec.generated:
        return "is simulated in the run"
    if all(table.path for table in spec.tables().values()):
        return "has a table that is missing"
    return "has tables that are not at hand; build the target `fetch`, or give --mirror"


def _lock_state(study: Study, plan: Plan) -> str:
    if not (chain := read_chain(study)):
        return "It is not locked."
    try:
        require_unchanged(study, study.with_local_hashes(plan), chain)
    except RadlockError as error:
        return f"It cannot run as registered:\n{error}"
    return f"It matches its lock ({chain[-1].plan_sha256})."


def _cohort(plan: Plan, dataset: str, records: Records) -> Iterator[str]:
    yield f"\nDataset {dataset}" + ("" if records.units_known else " (patients unknown: each item counts as one)")
    for step in records.flow:
        removed = f"{step['items_removed']:,} items removed, leaving " if step is not records.flow[0] else ""
        yield f"  {step['step']}: {removed}{step['items']:,} items of {step['units']:,} patients"
    counts = cohort_counts(plan, {dataset: records})
    for row in counts[(counts["finding"] == "") & (counts["subset"] == "all")].itertuples():
        yield f"    {row.group:<24}{row.n:>10,} items{row.n_units:>10,} patients"


def _eligible_findings(
    plan: Plan, cohorts: dict[str, Records], name: str, dataset: str, faults: Faults
) -> Iterator[str]:
    analysis = plan.analyses[name]
    # Which items the models cover is not known yet.
    open_plan = plan.replace(analyses={name: analysis.replace(coverage="all")})
    sample = RowMaker(open_plan, Inputs(cohorts, {})).sample(name, dataset)
    for grouping in (grouping for grouping, masks in sample.groups.items() if masks):
        with faults.gathered():
            sample.reference(grouping)
    yield f"\nEligible findings in analysis {name}, on {dataset}"
    for subset, group in sample.masks:
        out = [each for each in sample.findings if unmet_rule(sample, (subset, group), each, analysis.metrics[0])]
        where = group if subset == "all" else f"{subset}, {group}"
        count = f"{len(sample.findings) - len(out)} of {len(sample.findings)}"
        yield f"  {where:<26}{count}" + (f"; not {', '.join(out)}" if 0 < len(out) < len(sample.findings) else "")
