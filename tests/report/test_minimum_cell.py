import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from radlock.analysis.audit.files import Audited, write_audit
from radlock.analysis.audit.hiding import hide_audit
from radlock.analysis.disclosure.hiding import HIDDEN
from radlock.analysis.evaluate import evaluate
from radlock.analysis.inputs import Inputs
from radlock.analysis.rows import RowMaker
from radlock.commands.verify import verify
from radlock.models.scores import Scores
from radlock.plan.audit import Audit
from radlock.plan.study import parse_plan
from radlock.report.parts.audits import audit_tables
from radlock.report.view import View
from tests.support import micro
from tests.support.project import pick

MINIMUM = 11
COUNTS = ["n", "n_units", "n_positive", "n_positive_units"]


def planted(seed=0):
    """Seven patients with no recorded sex, six children, and a finding that few women have."""
    labels = micro.cohort(patients=260, seed=seed)
    labels.loc[labels["patient"] <= 7, "sex"] = None
    labels.loc[labels["patient"].between(20, 25), "age"] = 9.0
    women = labels["patient"][(labels["sex"] == "F") & (labels["Mass"] == 1)].unique()
    labels.loc[labels["patient"].isin(women[2:]), "Mass"] = 0
    return labels


def plan(minimum=MINIMUM, **analysis):
    found = micro.plan(**{"groups": ["sex", "age"], "metrics": ["auroc", "specificity"], "threshold": 0.5} | analysis)
    found["groups"] |= {"age": {"edges": [18, 40, 60]}, "view": {}, "both": {"cross": ["sex", "view"]}}
    found["subsets"] = {"adults": {"age": {"above": 18}}, "front": {"view": "PA"}}
    return found | {"report": {"minimum_cell": minimum}, "bootstrap": {"resamples": 40}, "hypotheses": {}}


def evaluated(a_plan, labels, unscored=0):
    scores = {(name, "site"): micro.predictions(labels, 1, seed) for seed, name in enumerate("ab")}
    scores["b", "site"] = scores["b", "site"][unscored:]
    return micro.results(a_plan, {"site": labels}, scores)


def mask_of(labels, *names):
    """From the names alone, as a reader would understand them."""
    mask = pd.Series(True, labels.index)
    for name in " & ".join(names).split(" & "):
        if name.endswith(" missing"):
            mask &= labels["sex"].isna()
        elif name != "all":
            query = {"adults": "age > 18", "front": "view == 'PA'"}.get(name, re.sub(r"=([A-Z]+)", r"=='\1'", name))
            mask &= labels.eval(query)
    return mask.to_numpy(bool)


def item_counts(results, labels, scored):
    """Each count of items in the tables: the set that it counts, and its value."""
    levels = results.estimates.query("vs_group == '' and vs_subset == '' and finding != 'macro' and model == 'a'")
    for table, used in ((results.cohort, True), (levels, scored)):
        for row in table.itertuples():
            mask = mask_of(labels, row.subset, row.group) & used
            yield mask, row.n
            if row.finding:
                yield mask & (labels[row.finding] == 1).to_numpy(), row.n_positive
                yield mask & (labels[row.finding] == 0).to_numpy(), pd.NA
    for row in results.no_output.query("model == 'b'").itertuples():
        mask = mask_of(labels, row.group)
        mask = mask & (labels[row.finding] == (row.label == "positive")).to_numpy() if row.finding else mask
        yield from ((mask, row.n), (mask & ~scored, row.n_no_output))


@pytest.mark.parametrize(
    ("seed", "analysis", "unscored"),
    [
        (0, {}, 0),
        (1, {"groups": ["sex", "view", "both"]}, 0),
        (2, {"subsets": ["all", "adults", "front"]}, 0),
        (3, {"coverage": "common"}, 5),
    ],
)
def test_no_sum_or_difference_of_the_shown_counts_is_a_small_one(seed, analysis, unscored):
    labels = planted(seed)
    counts = list(item_counts(evaluated(plan(**analysis), labels, unscored), labels, labels.index >= unscored))
    shown = np.unique([mask for mask, count in counts if not pd.isna(count)], axis=0)
    assert all(pd.isna(count) or count == mask.sum() for mask, count in counts) and len(shown) > 8
    small = np.array([mask for mask, _ in counts if 0 < labels["patient"][mask].nunique() < MINIMUM], float).T
    best = shown.T @ np.linalg.lstsq(shown.T.astype(float), small)[0]
    assert small.shape[1] > 5 and abs(best - small).max(axis=0).min() > 1e-3


def test_nothing_is_hidden_where_nothing_is_small():
    labels = micro.cohort(patients=400)
    hidden, whole = (evaluated(plan(minimum, groups=["sex"]), labels) for minimum in (MINIMUM, None))
    for name in ("cohort", "flow"):
        pd.testing.assert_frame_equal(getattr(hidden, name), getattr(whole, name), check_dtype=False)
    pd.testing.assert_frame_equal(hidden.estimates.drop(columns=COUNTS), whole.estimates.drop(columns=COUNTS))
    assert pick(hidden.estimates, model="a", finding="Mass").n_positive == labels["Mass"].sum()


def test_estimates_and_notes_do_not_give_a_count_back():
    analysis = {"eligibility": {"positives": 30, "sparse": "include"}}
    hidden, whole = (evaluated(plan(minimum, **analysis), planted()).estimates for minimum in (MINIMUM, None))
    at = {"model": "a", "finding": "Mass"}
    for place in ({"group": "sex=F"}, {"group": "sex=F", "metric": "fnr"}, {"group": "sex=F", "vs_group": "sex=M"}):
        assert pd.notna(pick(whole, **at, **place).estimate)
        row = pick(hidden, **at, **place)
        assert row[["estimate", "low", "p", "n_positive"]].isna().all() and row.note == str(HIDDEN)
    # Its digits would tell the number of positives that it is over, which was hidden to protect another.
    rounded = hidden["note"].str.contains("rounded to")
    assert rounded.any() and (hidden["estimate"][rounded] == hidden["estimate"][rounded].round(3)).all()
    np.testing.assert_allclose(hidden["estimate"][rounded], whole["estimate"][rounded], atol=0.005)
    assert pick(hidden, **at).estimate == pick(whole, **at).estimate
    telling = r"\d+ positives|\d+ of \d+ draws"
    assert whole["left_out"].str.contains(telling).any()
    assert not (hidden["left_out"] + hidden["note"]).str.contains(telling).any()
    assert not hidden[COUNTS].isin(range(1, MINIMUM)).any(axis=None)


def test_a_mean_does_not_give_back_its_one_hidden_rate():
    analysis = {"eligibility": {"sparse": "include"}, "findings": ["Mass", "Edema"], "groups": ["sex"]}
    percentile = {"bootstrap": {"resamples": 40, "interval": "percentile"}}
    estimates = evaluated(plan(**analysis) | percentile, planted().dropna(subset="sex")).estimates
    assert pd.notna(pick(estimates, model="a", group="sex=F", metric="fnr", finding="Edema").estimate)
    assert pick(estimates, model="a", group="sex=F", metric="fnr").note == str(HIDDEN)
    assert pd.notna(pick(estimates, model="a", metric="fnr").estimate)
    assert "was left out, in some draws" in pick(estimates, model="a", group="sex=F").note


def test_an_amendment_that_hides_counts_changes_no_status_and_the_study_verifies(project):
    a_plan, labels = micro.install(project, lock=False), planted()
    labels.loc[labels["patient"].between(40, 42), "age"] = 120.0
    labels.to_csv(project.folder() / "labels.csv", index=False)
    for seed, name in enumerate("ab"):
        micro.predictions(labels, 1 + seed, seed).to_csv(project.folder() / f"{name}.csv", index=False)
    a_plan["datasets"]["site"]["exclude"] = {"age": {"above": 100}}
    project.lock(a_plan)
    project.run()
    before = project.estimates()["status"], project.verdicts()[["status", "verdict", "estimate"]]
    kept = labels[labels["age"] <= 100]
    secrets = {len(labels), (kept["sex"] == kept["sex"].value_counts().idxmin()).sum()}

    def told():
        paths = [path for path in Path("results/study").rglob("*") if path.suffix in {".csv", ".md", ".tex", ".html"}]
        text = re.sub(r"base64,[^\"]+|<style>.*</style>", "", "".join(path.read_text() for path in paths), flags=re.S)
        return secrets & set(map(int, re.findall(r"(?<![\w.#])\d+(?![\w.])", text)))

    assert told() == secrets
    project.amend(a_plan | {"report": {"minimum_cell": MINIMUM}})
    project.run(until="report")
    assert told() == set() and verify("study").problems == []
    assert set(before[0]) == {"registered"} and project.estimates()["status"].equals(before[0])
    assert project.verdicts()[list(before[1])].equals(before[1])
    flow = pd.read_csv("results/study/tables/flow.csv", dtype=str)
    (removed, source), step = flow.iloc[:, [1, 3]].to_numpy().tolist()
    assert removed == "0" and abs(int(source.removeprefix("about ")) - len(labels)) <= 15
    assert step == ["hidden", str(len(kept))]
    assert json.loads(Path("results/study/provenance.json").read_text())["deviations"] == []


def test_an_audit_shows_no_count_and_no_share_of_a_few_images(tmp_path):
    shares = [
        {"finding": "Mass", "metric": f"relevance_{outcome}", "estimate": 0.25, "n": n}
        for outcome, n in (("tp", 47), ("fn", 3), ("fp", 58))
    ]
    chosen = {"finding": "Mass", "phrase": "a mass", "candidates": 2, "held_out_auroc": 0.9, "n": 88, "n_positive": 4}
    write_audit(tmp_path, estimates=shares, chosen=[chosen], examples=[])
    audit = {"dataset": "site", "single": "a", "relevance": {"model": "a", "prompt": "T"}}
    view = View(parse_plan(plan()).replace(audits={"x": Audit(**audit)}), None)
    tables = audit_tables(view, "x", hide_audit(Audited.load(tmp_path), MINIMUM))
    assert [table.cells for table in tables] == [
        [["Mass", "a mass", "2", "hidden", "hidden"]],
        [["Mass", "0.250", "hidden", "0.250", str(HIDDEN)]],
    ]


@pytest.mark.parametrize(("patients", "shown"), [(3, False), (30, True)])
def test_an_exclusion_is_small_by_its_patients_however_many_images_they_have(patients, shown):
    labels = micro.cohort(patients=200)
    extra = labels.drop_duplicates("patient")[:patients]
    extra = extra.loc[extra.index.repeat(30 // patients)].assign(id=[f"x{number}" for number in range(30)], view="L")
    records = micro.records(pd.concat([labels, extra], ignore_index=True))
    records = records.keep(records.items["view"] != "L", "Excluded")
    scores = {(name, "site"): {"": Scores(micro.predictions(labels, 1, 0).set_index("id"))} for name in "ab"}
    flow = evaluate(RowMaker(parse_plan(plan()), Inputs({"site": records}, scores))).flow
    assert flow["items_removed"].notna()[1] == flow["items"].notna().all() == shown
