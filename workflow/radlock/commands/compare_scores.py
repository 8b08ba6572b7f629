"""The files of scores given to `radlock compare`, read as a study would read them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
from pydantic import ValidationError

from radlock.commands.compare_panels import model_name, panel_of
from radlock.commands.compare_plan import DATASET, Request
from radlock.commands.compare_tables import layout_of
from radlock.core.errors import RadlockError, some
from radlock.core.faults import Faults
from radlock.core.spec import first_problem
from radlock.io.tables.ids import among
from radlock.io.tables.matching import path_advice
from radlock.io.tables.sheet import Sheet
from radlock.models.predictions.cells import Origin
from radlock.models.predictions.meaning import interpret, numbers_in, on_probability_scale, ranges_of, with_codes_failed
from radlock.models.predictions.read import read_sheet
from radlock.models.predictions.spec import Predictions
from radlock.models.predictions.suspicion import are_flags
from radlock.models.scores import Scores
from radlock.plan.metrics import METRICS
from radlock.plan.schema import Plan
from radlock.plan.score_meaning import uses_of


class ScoreFiles:
    """Each model's table of values, and the settings that the flags and the values give it."""

    def __init__(self, request: Request, labels: Sheet, sheets: dict[str, Sheet], findings: list[str]) -> None:
        self.origins = {name: Origin(sheet.name, name) for name, sheet in sheets.items()}
        self.specs: dict[str, Predictions] = {}
        self.tables: dict[str, pd.DataFrame] = {}
        self.sheets, self.faults = sheets, Faults()
        unreadable, labelled, last = Faults(), labels.required(request.id), labels
        for name, sheet in sheets.items():
            spec, origin = declared(request, name), self.origins[name]
            with unreadable.gathered():
                sheet.learn_from(last, request.id)
                last = sheet
                if (unmatched := ~among(sheet.required(request.id), labelled)).any():
                    cause = f"not in {labels.name}.{path_advice(sheet.text(request.id), labelled)}"
                    unreadable.add(str(sheet.error(request.id, unmatched, cause)))
                table = read_sheet(spec, sheet, findings, origin, unreadable)
                self.tables[name] = with_codes_failed(spec, table, list(table), origin, self.faults)
                lows, highs = ranges_of(on_probability_scale(spec, self.values(name)))
                self.specs[name] = spec.replace(probabilities=bool(lows.min() >= 0 and highs.max() <= 1))
        if unreadable.messages:
            Faults([*unreadable.messages, *self.faults.messages]).stop()

    def values(self, name: str) -> pd.DataFrame:
        """Return a model's values as they are written, with NaN where there is none."""
        return numbers_in(self.tables[name])

    def completed(self, request: Request) -> Request:
        """Return the request with rates added for outputs that have no AUROC: flags, and scores given only if high."""
        flags = [are_flags(column.to_numpy()) for name in self.tables for _, column in self.values(name).items()]
        partial = any(
            spec.unlisted == "negative" or (spec.blank == "negative" and self.tables[name].isna().any(axis=None))
            for name, spec in self.specs.items()
        )
        probabilities = all(spec.probabilities for spec in self.specs.values())
        if all(flags) and probabilities and request.threshold is None:
            request = replace(request, threshold=0.5)
        has_rates = any(METRICS[name].needs == "threshold" for name in request.metrics if name in METRICS)
        if has_rates or not (any(flags) or partial) or (request.threshold is None and not probabilities):
            return request
        # The report leads with the first metric.
        return replace(request, metrics=["sensitivity", "specificity", *request.metrics])

    def scores(self, plan: Plan, ids: pd.Series, common: bool) -> dict[str, Scores]:
        """Return each model's scores of the labelled items `ids`, or raise every fault that the files have."""
        found = {}
        for name, table in self.tables.items():
            spec, origin, own = self.specs[name], self.origins[name], Faults()
            uses = uses_of(plan.with_members().analyses.values(), model_name(name), DATASET)
            found[name] = interpret(spec, table, ids, uses, origin, own, codes_failed=True).scores
            # After another fault in the blanks, advice to leave them out could be wrong.
            if not (own.messages or common or spec.blank):
                for finding in table.columns[table.isna().any()]:
                    empty = table[finding].isna().to_numpy()
                    cause = f"no score for {some(table.index[empty])}. {origin.ways_out('blank')}"
                    own.add(str(self.sheets[name].error(finding, empty, cause)))
            self.faults.add(*own.messages)
        self.faults.stop()
        return found


def declared(request: Request, model: str) -> Predictions:
    """Return the settings that the request gives one model."""
    settings: dict[str, Any] = {"kind": "predictions", "file": model, "id": request.id}
    for key, arguments in (("scale", request.scales), ("blank", request.blanks), ("unlisted", request.unlisted)):
        own, general = _given(request, model, f"--{key}", arguments)
        if len(set(values := own or general)) > 1:
            raise RadlockError(f"--{key} is given more than once for {model}. Write each as NAME=VALUE.")
        settings[key] = values[0] if values else None
    settings["layout"] = layout_of(request, model)
    own, general = _given(request, model, "--failure", request.failures)
    settings["failures"] = [code for code in own + general if code != "none"] if own or general else None
    try:
        return Predictions.model_validate(settings)
    except ValidationError as error:
        location, problem = first_problem(error)
        raise RadlockError(f"--{location[0]}: {problem}") from None


def _given(request: Request, model: str, flag: str, arguments: Sequence[str | float]) -> tuple[list[str], list[str]]:
    """The values that are given for the model, or else for its panel, and those that are given for every model."""
    by_model: dict[str, list[str]] = {}
    for argument in arguments:
        name, _, value = str(argument).rpartition("=")
        if name and name not in {*request.scores, *map(panel_of, request.scores)}:
            raise RadlockError(f"{flag} {argument}: no file of --scores is named '{name}'.")
        by_model.setdefault(name, []).append(value)
    return by_model.get(model) or by_model.get(panel_of(model), []), by_model.get("", [])
