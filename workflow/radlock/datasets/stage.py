"""The items job: read a dataset's tables, and apply the selection that needs no pixels."""

from pathlib import Path

from radlock.core.errors import RadlockError, counted, some, suggest
from radlock.core.files import write_json
from radlock.core.job import Job
from radlock.core.parquet import write_table
from radlock.datasets.records import Records
from radlock.fetch.fetched import checked_paths, fetched
from radlock.plan.datasets import Dataset, parse_dataset
from radlock.tabular.conditions import meets
from radlock.tabular.sheet import Sheet


def run(job: Job) -> None:
    spec = parse_dataset(job.order["dataset"])
    records = select(spec, checked_paths(fetched(job)))
    records.save(job.folder)
    # All that the stages before the cohort may read: no label and no attribute.
    write_table(job.folder / "manifest.parquet", records.items[["id", "file"]], "manifest")
    write_json(job.folder / "findings.json", list(records.labels.columns))


def select(spec: Dataset, files: dict[str, Path]) -> Records:
    records: Records = spec.module().read(spec, files).sorted()
    source = files[spec.label_role]
    records = records.keep([True] * len(records.items), "In the table")
    if spec.only:
        sheet = Sheet.read(files["only"])
        listed = sheet.ids(sheet.columns[0])
        if (unknown := ~listed.isin(records.items["id"])).any():
            raise sheet.error(sheet.columns[0], unknown, f"not in {source}.")
        if sheet.columns[0] in set(records.items["id"]):
            raise RadlockError(f"{sheet.name}: its first row is an id. Add a header row above it.")
        records = records.keep(records.items["id"].isin(listed), "Not in the list of items")
    if spec.split != "all":
        wanted = [spec.split, *filter(None, [spec.held_out])]
        for split in set(wanted) - set(records.items["split"]):
            raise RadlockError(
                f"{source}: no item is in split '{split}'. {suggest(split, records.items['split'].unique())}"
            )
        _refuse_shared_patients(records, source)
        records = records.keep(records.items["split"].isin(wanted), f"Not in split {' or '.join(wanted)}")
    for attribute, condition in spec.exclude.items():
        records = records.keep(
            ~meets(records.items[attribute], condition), f"Excluded: {condition.describe(attribute)}"
        )
    if not records.in_split(spec.split).any():
        raise RadlockError(f"{source}: the exclusions leave no item to evaluate.")
    return records


def _refuse_shared_patients(records: Records, source: Path) -> None:
    splits = records.items.groupby("unit")["split"].nunique()
    if len(shared := splits.index[splits > 1]):
        raise RadlockError(
            f"{source}: {counted(len(shared), 'patient')} in more than one split: {some(shared)}. "
            "Splits must be made by patient."
        )
