"""Pooling sites, from finished results and within a plan."""

import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import radlock
from radlock.analysis.table import VS
from radlock.cli import app
from radlock.commands.export import export
from radlock.commands.pool import pool
from radlock.core.errors import RadlockError
from radlock.core.spec import Invalid
from radlock.plan.study import parse_plan
from radlock.report.drawing import Drawing
from radlock.report.sites import Across, SiteForest, sentence
from radlock.stats.random_effects import Effect, Pooled
from tests.support import micro

SKILLS = {"north": 0.8, "south": 1.4, "east": 2.2}


@pytest.fixture(autouse=True)
def _no_drawing(monkeypatch, request):
    """Figures take most of the time, and one test draws them."""

    def save(self, folder, notice):
        folder.mkdir(exist_ok=True)
        for path in (paths := self.paths(folder)):
            path.write_bytes(b"")
        return paths

    if "command" not in request.node.originalname:
        monkeypatch.setattr(Drawing, "save", save)


def data(name):
    seed = list(SKILLS).index(name)
    labels = micro.cohort(150, seed, prefix=name)
    return labels, {
        model: micro.predictions(labels, SKILLS[name] + more, seed + 10 * at)
        for at, (model, more) in enumerate((("a", 0), ("b", 0.5)), 1)
    }


def site(folder, name, change=lambda scores: scores, out=None, **options):
    labels, scores = data(name)
    radlock.compare(labels, change(scores), id="id", unit="patient", out=folder / (out or name), **options)
    return folder / (out or name)


def from_rows(rows, logit):
    return Pooled.of([Effect.of(row.estimate, row.se, (0, 1), 0.025, logit) for row in rows.itertuples()], logit)


def test_the_command_pools_and_turns_differences_the_same_way(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        for name in ("figure_tasks", "write_page"):
            patch.setattr(f"radlock.commands.compare.{name}", lambda *arguments: [])
        folders = [site(tmp_path, "north"), site(tmp_path, "south")]
        folders.append(site(tmp_path, "east", lambda scores: dict(reversed(scores.items()))))
    result = CliRunner().invoke(app, ["pool", *map(str, folders), "--out", str(tmp_path / "all")])
    assert "on average over 3 sites" in result.output and "At a new site like these, expect" in result.output
    pooled = pd.read_csv(tmp_path / "all/estimates.csv").fillna({"vs_model": ""}).query("finding == 'macro'")
    own = pd.concat(pd.read_parquet(each / "estimates.parquet") for each in folders).query("finding == 'macro'")
    assert set(pooled["dataset"]) == {"pooled"}
    single, known = (
        pooled.query("model == 'a' and vs_model == ''").iloc[0],
        from_rows(own.query("model == 'a' and vs_model == ''"), True),
    )
    columns = ["estimate", "low", "high", "prediction_low", "prediction_high"]
    assert list(single[columns]) == pytest.approx([known.value, *known.limits(0.025), *known.prediction(0.025)])
    assert 0 < single["cautious_low"] <= single["prediction_low"] < single["low"]
    assert single["cautious_low"] < 0.1 and "These sites cannot give a range" in result.output.splitlines()[0]
    lead = pooled.query("vs_model == 'a'").iloc[0]
    assert f"expect {lead['cautious_low']:+.3f} to {lead['cautious_high']:+.3f}" in result.output
    leads = own.query("vs_model != ''")
    leads = leads.assign(estimate=np.where(leads["model"] == "b", 1, -1) * leads["estimate"])
    assert pooled.query("vs_model == 'a'")["estimate"].item() == pytest.approx(from_rows(leads, False).value)
    assert (tmp_path / "all/figures/forest_1.png").stat().st_size > 10_000


def test_duplicates_are_refused(tmp_path):
    north, south = site(tmp_path, "north"), site(tmp_path, "south")
    copy = shutil.copytree(north, tmp_path / "copy")
    again = site(tmp_path, "north", out="again", seed=1, metrics=["auroc", "brier"], minimum_cell=11)
    for other in (north, copy, again):
        with pytest.raises(RadlockError, match="duplicate"):
            pool([north, south, other], tmp_path / "all")
    assert not (tmp_path / "all").exists()
    with pytest.raises(RadlockError, match="Choose another folder"):
        pool([north, south], north)


@pytest.fixture
def small_site(tmp_path, monkeypatch):
    """Write the estimates of one finding, which the later half of the rows have."""
    for name in ("figure_tasks", "write_page"):
        monkeypatch.setattr(f"radlock.commands.compare.{name}", lambda *arguments: [])
    monkeypatch.setattr("radlock.commands.pool.write_pooled_report", lambda *arguments: [])

    def write(name, scores, first=0, **options):
        count = len(scores["a"])
        labels = pd.DataFrame({"id": range(count), "f": np.arange(count) // (count // 2)})[first:]
        tables = {model: labels.assign(f=own[first:]) for model, own in scores.items()}
        radlock.compare(labels, tables, id="id", unit="none", out=tmp_path / name, **options)
        return tmp_path / name

    return write


def noisy(seed, count=400):
    noise = np.random.default_rng(seed).normal(size=(2, count))
    return {"a": np.arange(count) // (count // 2) + noise[0], "b": np.arange(count) // (count // 2) * 2 + noise.sum(0)}


def test_a_result_without_one_row_is_a_duplicate_and_another_of_its_size_is_not(tmp_path, small_site):
    whole = small_site("whole", noisy(0))
    with pytest.raises(RadlockError, match=r"duplicates: their sizes and estimates .* leave one of them out"):
        pool([whole, small_site("less", noisy(0), first=1)], tmp_path / "all")
    assert set(pool([whole, small_site("other", noisy(1))], tmp_path / "all").estimates["n"]) == {800}


@pytest.mark.parametrize("options", [{}, {"metrics": ["sensitivity"], "threshold": 0.52}])
def test_sites_that_tie_as_small_ones_often_do_are_no_duplicates(tmp_path, small_site, options):
    sites = [small_site(name, {"a": np.linspace(0, top, 60)}, **options) for name, top in (("x", 1), ("y", 0.999))]
    assert set(pool(sites, tmp_path / "all").estimates["sites"]) == {2}


def test_a_copy_is_known_by_its_figures_even_if_it_is_perfect(tmp_path):
    labels = pd.DataFrame({"id": range(60), "f": np.arange(60) // 30})
    radlock.compare(labels, {"a": labels.assign(f=np.linspace(0, 1, 60))}, id="id", unit="none", out=tmp_path / "x")
    with pytest.raises(RadlockError, match="figures are the same"):
        pool([tmp_path / "x", shutil.copytree(tmp_path / "x", tmp_path / "y")], tmp_path / "all")


def test_a_perfect_model_pools_above_a_nearly_perfect_one_and_its_lead_stays_in_doubt(tmp_path, small_site):
    sites = []
    for half in (20, 21, 22):
        perfect = np.linspace(0, 1, 2 * half)
        nearly = np.where(np.arange(2 * half) == half, perfect[half - 1] - 1e-3, perfect)
        sites.append(small_site(str(half), {"a": nearly, "b": perfect}))
    a, b, lead = pool(sites, tmp_path / "all").estimates.query("finding == 'f'").itertuples()
    assert (a.estimate, b.estimate, b.high) == (pytest.approx(0.9977, abs=1e-4), 1, 1)
    assert a.low <= b.low == pytest.approx(0.025 ** (1 / 126))
    assert (lead.low, lead.high) == pytest.approx((-0.046, 0.051), abs=1e-3)


@pytest.mark.parametrize(
    ("metric", "vs_model", "ends", "is_given"),
    [
        ("auroc", "", (0.001, 1), False),
        ("auroc", "", (0.45, 0.99), False),
        ("auroc", "", (0.6, 0.99), True),
        ("auroc", "a", (-0.6, 0.7), False),
        ("sensitivity", "", (0.45, 0.99), True),
        ("calibration_slope", "", (-3, 5), True),
    ],
)
def test_a_range_that_says_nothing_is_not_given(metric, vs_model, ends, is_given):
    row = SimpleNamespace(**dict.fromkeys(VS, "") | {"vs_model": vs_model}, metric=metric, codes="", i_squared=0.9)
    vars(row).update(
        estimate=0.65, low=0.61, high=0.69, level=0.95, sites=3, cautious_low=ends[0], cautious_high=ends[1]
    )
    across = Across(row, "It", {})
    assert ("expect" in sentence(across), "cannot give a range" not in sentence(across)) == (is_given, is_given)
    assert ("The bar" in SiteForest.of("forest", across).caption) == is_given


def test_sites_that_estimate_other_things_are_refused(tmp_path):
    north = site(tmp_path, "north", metrics=["sensitivity"], threshold=0.5)
    with pytest.raises(RadlockError, match=r"threshold differs: fixed at 0\.5, against fixed at 0\.3"):
        pool([north, site(tmp_path, "south", metrics=["sensitivity"], threshold=0.3)], tmp_path / "all")
    with pytest.raises(RadlockError, match="does not estimate the same thing"):
        pool([north, site(tmp_path, "east")], tmp_path / "all")


def test_means_over_different_findings_are_not_pooled(tmp_path):
    found = pool([site(tmp_path, "north"), site(tmp_path, "south", findings=["Edema", "Mass"])], tmp_path / "all")
    assert set(found.estimates.dropna(subset="estimate")["finding"]) == {"Edema", "Mass"}
    assert "different findings" in found.cautions[0] and "Two sites cannot say" in found.sentences[0]


def pooling_plan():
    plan = micro.plan(dataset="north", pool_with=["south", "east"], threshold=0.5)
    plan["datasets"] = {name: plan["datasets"]["site"] | {"table": f"{name}.csv"} for name in SKILLS}
    plan["hypotheses"]["H1"]["contrast"]["dataset"] = "pooled"
    return plan


def test_a_plan_pools_its_datasets_and_its_bundle_gives_the_same(project):
    scores = {"a": [], "b": []}
    for name in SKILLS:
        labels, own = data(name)
        labels.to_csv(project.folder() / f"{name}.csv", index=False)
        scores = {model: [*tables, own[model]] for model, tables in scores.items()}
    for model, tables in scores.items():
        pd.concat(tables).to_csv(project.folder() / f"{model}.csv", index=False)
    project.lock(pooling_plan())
    project.run(until="report")
    folder = project.root / "results/study"
    verdict, estimates = next(pd.read_parquet(folder / "verdicts.parquet").itertuples()), project.estimates()
    leads = estimates.query("vs_model == 'a' and finding == 'macro' and group == 'all' and metric == 'auroc'")
    known = from_rows(leads[leads["dataset"] != "pooled"], False)
    assert (verdict.status, verdict.sites, verdict.verdict) == (
        "registered",
        3,
        "supported" if known.limits(0.025)[0] > 0 else "inconclusive",
    )
    assert (verdict.low, verdict.high) == pytest.approx(known.limits(0.025))
    assert "At a new site like these" in (folder / "report.html").read_text()
    export("study", project.root / "study.zip", False, None)
    again = pool([project.root / "study.zip"], project.root / "all").estimates
    assert list(again["estimate"]) == pytest.approx(list(estimates.query("dataset == 'pooled'")["estimate"]))
    with pytest.raises(RadlockError, match="duplicates"):
        pool([project.root / "study.zip", folder], project.root / "all")


def test_a_minimum_cell_hides_a_pooled_value_that_would_give_back_a_sites():
    labels = {name: data(name)[0] for name in SKILLS}
    labels["east"].loc[labels["east"]["patient"] > 30, "Mass"] = 0
    scores = {(model, name): table for name in SKILLS for model, table in data(name)[1].items()}
    estimates = micro.results(pooling_plan() | {"report": {"minimum_cell": 25}}, labels, scores).estimates
    pooled = estimates.query("dataset == 'pooled' and model == 'a' and group == 'all' and metric == 'auroc'")
    pooled = pooled.set_index("finding")
    assert pooled.loc["Mass", ["estimate", "tau", "prediction_low", "cautious_low", "n"]].isna().all()
    assert pooled.loc["Edema", ["estimate", "prediction_low"]].notna().all()


def test_a_plan_may_not_pool_the_same_data_twice():
    plan = pooling_plan()
    plan["datasets"]["east"] = plan["datasets"]["south"]
    with pytest.raises(Invalid, match="count twice"):
        parse_plan(plan)
