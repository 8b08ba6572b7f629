"""Example images, where the plan asks for them: what a model was surest of, rightly and wrongly. No id is kept."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from radlock.core.files import atomic, read_json, write_json
from radlock.core.job import RECEIPT, Job
from radlock.core.parquet import read_table
from radlock.datasets.cohort.conditions import meets
from radlock.datasets.cohort.records import Records
from radlock.io.images.decode import read_picture
from radlock.models.scores import SCORES, read_scores
from radlock.plan.decoding import Decoding
from radlock.report.drawing import Drawing
from radlock.report.formats import finding_name
from radlock.report.part import Part, Section
from radlock.report.view import View

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CHOSEN = "examples.json"
_PICTURE = (320, 320)
_KINDS = {
    "Hits: positives with the highest scores": (1, False),
    "Misses: positives with the lowest scores": (1, True),
    "False alarms: negatives with the highest scores": (0, False),
}
"""The label, and whether the lowest score comes first."""


@dataclass(frozen=True)
class Gallery(Drawing):
    """The example images of one model and finding."""

    title: str
    pictures: dict[str, list[Path]]

    def draw(self) -> "Figure":
        """Draw a row of images for each kind of example."""
        from matplotlib.figure import Figure
        from PIL import Image

        columns = max(3, *map(len, self.pictures.values()))
        figure = Figure(figsize=(7, len(self.pictures) * (6.8 / columns + 0.25)), layout="constrained")
        rows = figure.subfigures(len(self.pictures), 1, squeeze=False)[:, 0]
        for row, (kind, paths) in zip(rows, self.pictures.items(), strict=True):
            row.suptitle(f"{self.title}. {kind}", fontsize=8, wrap=True)
            for index, axes in enumerate(row.subplots(1, columns)):
                axes.set_axis_off()
                for path in paths[index : index + 1]:
                    with Image.open(path) as picture:
                        axes.imshow(np.asarray(picture), cmap="gray", vmin=0, vmax=255)
        return figure


def choose_examples(job: Job, view: View) -> None:
    """Leaves small copies in the job's folder, so that the report can be checked once the images are gone."""
    if not (view.plan.report and (count := view.plan.report.example_images)):
        return
    for earlier in job.folder.glob("example-*"):
        earlier.unlink()
    chosen: list[dict[str, Any]] = []
    for name, dataset in _illustrated(view):
        analysis, spec = view.plan.analyses[name], view.plan.datasets[dataset]
        media = pd.concat(read_table(each / "media.parquet", "media") for each in _folders(job, "media", dataset))
        media = media.drop_duplicates("id").set_index("id")
        records = Records.load(*_folders(job, "cohort", dataset))
        conditions = view.plan.subsets.get(analysis.subsets[0], {}).items()
        masks = [records.in_split(spec.split), *(meets(records.items[key], each) for key, each in conditions)]
        records = records.keep(np.all(masks, axis=0), "")
        for model in analysis.models:
            prompt = view.plan.prompts_of(model, analysis)[0]
            (folder,) = _folders(job, "score", f"{model}.{dataset}")
            scores = read_scores(folder / SCORES)[prompt].score.reindex(records.items["id"])
            for finding in view.rows(name, dataset=dataset).query("finding != 'macro'")["finding"].unique():
                items = records.items.assign(score=scores[finding].to_numpy(), label=records.labels[finding])
                pictures = {
                    kind: [_copy(job, media.loc[item], spec.decoding) for item in ids]
                    for kind, ids in extremes(items, count, view.minimum_cell or 1).items()
                }
                place = {"analysis": name, "dataset": dataset, "model": model, "prompt": prompt, "finding": finding}
                chosen += [place | {"pictures": list(pictures.items())}] if pictures else []
    write_json(job.folder / _CHOSEN, chosen)


def extremes(items: pd.DataFrame, count: int, minimum: int) -> dict[str, list[str]]:
    """By kind, ids of different patients. Hits and misses come from opposite halves of the positives."""
    found = {}
    for kind, (label, ascending) in _KINDS.items():
        own = items[items["label"].eq(label).fillna(False) & items["score"].notna()]
        ranked = own.sort_values(["score", "id"], ascending=ascending)[: len(own) // 2 if label else None]
        # Fewer pictures than were asked for would tell a small count.
        if len(ranked) and own["unit"].nunique() >= minimum:
            found[kind] = ranked.drop_duplicates("unit")["id"][:count].tolist()
    return found


def _illustrated(view: View) -> Iterator[tuple[str, str]]:
    """Each dataset of labelled 2D images, with the first analysis of it."""
    first = {dataset: name for name, analysis in reversed(view.analyses.items()) for dataset in analysis.datasets}
    for dataset, spec in view.plan.datasets.items():
        if dataset in first and spec.media() and not (spec.volume_settings() or view.asks_questions(dataset)):
            yield first[dataset], dataset


def _folders(job: Job, stage: str, name: str) -> list[Path]:
    """A media job's name ends in its shard."""
    receipts = {folder: read_json(folder / RECEIPT) for folder in job.inputs["all"]}
    return [
        folder
        for folder, receipt in receipts.items()
        if receipt["stage"] == stage and name in {receipt["name"], receipt["name"].rpartition(".")[0]}
    ]


def _copy(job: Job, medium: Any, decoding: Decoding) -> str:
    source, path = (
        job.resolve(medium["location"]),
        job.folder / f"example-{len(list(job.folder.glob('example-*')))}.png",
    )
    image = read_picture(source, medium["sha256"], decoding)
    image.thumbnail(_PICTURE)
    with atomic(path) as temporary:
        image.save(temporary)
    return path.name


def parts(view: View) -> list[Part]:
    """Return a part for each model and dataset that `choose_examples` kept images of."""
    if not (view.example_folder and view.plan.report and view.plan.report.example_images):
        return []
    galleries: dict[str, list[Gallery]] = {}
    for index, each in enumerate(read_json(view.example_folder / _CHOSEN), 1):
        scorer = ", ".join(filter(None, [view.model(each["model"], each["dataset"]), each["prompt"]]))
        title = f"{scorer}, on {view.dataset(each['dataset'])}"
        pictures = {kind: [view.example_folder / name for name in names] for kind, names in each["pictures"]}
        finding = finding_name(each["finding"])
        galleries.setdefault(title, []).append(Gallery(f"examples-{index}", f"{finding}: {title}.", finding, pictures))
    if not galleries:
        words = "The plan asks for examples, but no dataset has enough labelled 2D images to take them from."
        return [Part(Section.EXAMPLES, paragraphs=[words])]
    words = "The extremes of the scores, under no threshold. They are not typical, and the label may be what is wrong."
    return [Part(Section.EXAMPLES, title, words, figures=figures) for title, figures in galleries.items()]
