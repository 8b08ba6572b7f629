"""What an evaluation puts in the ledger."""

from radlock.datasets.records import Records
from radlock.estimate.results import Results
from radlock.plan.comparisons import comparison_of
from radlock.plan.schema import Plan
from radlock.registration import ledger
from radlock.registration.dependence import Dependence
from radlock.registration.status import Marks
from radlock.tabular.marks import label_marks


def data_marks(files: list[str], split: str, records: Records | None) -> ledger.DataMarks:
    labels = []
    if records:
        evaluated = records.in_split(split)
        labels = label_marks(records.items["id"][evaluated], records.labels[evaluated])
    return ledger.DataMarks(files=files, split=split, labels=labels)


def note_evaluation(plan: Plan, marks: Marks, results: Results) -> None:
    dependence = Dependence(plan)
    findings = results.estimates.groupby(["analysis", "dataset"])["finding"].unique()
    quantities: dict[tuple[str, str], set[str]] = {}
    for comparison in dependence.comparisons:
        # A contrast reveals nothing that its sides do not.
        (side, *others) = comparison.sides(plan)
        for finding in findings[comparison.analysis, side.dataset] if not others else ():
            quantity = dependence.quantity(comparison, side.subset, side.prompt, finding)
            quantities.setdefault((side.model, side.dataset), set()).add(quantity)
    verdicts: dict[tuple[str, str], dict[str, str]] = {}
    for row in results.verdicts[results.verdicts["version"] == "current"].itertuples():
        comparison = comparison_of(plan, plan.hypotheses[row.hypothesis])
        verdicts.setdefault((comparison.model, comparison.dataset), {})[dependence.of_hypothesis(row.hypothesis)] = (
            row.verdict
        )
    ledger.note(
        [
            ledger.Entry(
                data=marks.data[dataset],
                model=marks.models[model, dataset],
                quantities=sorted(seen),
                verdicts=verdicts.get((model, dataset), {}),
            )
            for (model, dataset), seen in quantities.items()
            if not plan.datasets[dataset].generated
        ]
    )
