import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, roc_auc_score

import radlock
from radlock.core.files import read_json
from radlock.registration import ledger
from tests.analysis.test_contrasts import LABELS, A, B, assert_row, macro
from tests.support import micro
from tests.support.project import pick

OPTIONS = {"id": "id", "unit": "patient", "resamples": 200, "seed": 7}
PERCENTILE = OPTIONS | {"interval": "percentile"}


def test_the_command_prints_tables_and_writes_a_report(project):
    for name, table in (("labels", LABELS), ("a", A), ("b", B)):
        table.to_csv(f"{name}.csv", index=False)
    arguments = "--labels labels.csv --scores old=a.csv new=b.csv --id id --unit patient --group sex --group age:40,60"
    arguments += " --interval percentile --resamples 200 --seed 7"
    done = project.radlock("compare", *arguments.split(), "--out", "out")
    assert (done.returncode, done.stderr) == (0, "")
    assert "new minus old" in done.stdout and f"{macro(A)[0]:.3f}" in done.stdout
    table = pd.read_csv("out/estimates.csv", keep_default_na=False, na_values={"estimate": "", "low": "", "high": ""})
    assert_row(pick(table, model="new", vs_model="old"), macro(B) - macro(A))
    assert set(table.status) == {"exploratory"}
    assert f"sex={LABELS.sex.mode()[0]}" in set(table.vs_group) and "40<age<=60" in set(table.group)
    for name in (
        "report.html",
        "figures/compare_gaps.pdf",
        "tables/compare_auroc.tex",
        "numbers.tex",
        "provenance.json",
    ):
        assert (project.root / "out" / name).stat().st_size
    failed = project.radlock("compare", *arguments.replace("patient", "patinet").split(), "--out", "out")
    assert (failed.returncode, failed.stderr) == (
        1,
        "radlock: labels.csv: has no column 'patinet'. Did you mean 'patient'?\n",
    )


def test_the_command_with_its_forks_writes_and_notes_what_one_process_does(project):
    for name, table in (("labels", LABELS), ("a", A), ("b", B)):
        table.to_csv(f"{name}.csv", index=False)
    arguments = "--labels labels.csv --scores a=a.csv b=b.csv --id id --unit patient --group sex --out forked"
    assert project.radlock("compare", *arguments.split()).returncode == 0
    noted = ledger.entries()
    radlock.compare("labels.csv", {"a": "a.csv", "b": "b.csv"}, id="id", unit="patient", groups=["sex"], out="alone")
    forked, alone = (read_json(project.root / name / "provenance.json")["outputs"] for name in ("forked", "alone"))
    assert forked == alone and "figures/compare_calibration.pdf" in forked
    assert len(noted) == 2 and ledger.entries() == noted


def test_each_of_many_models_has_the_rows_that_it_has_beside_the_first_alone():
    many = {f"m{number}": micro.predictions(LABELS, 1.0, number) for number in range(10)}
    many["m7"] = many["m7"].sample(frac=1, random_state=0)
    given = {name: table.copy() for name, table in many.items()}
    whole = radlock.compare(LABELS, given, groups=["sex"], **OPTIONS)
    pair = radlock.compare(LABELS, {name: many[name] for name in ("m0", "m7")}, groups=["sex"], **OPTIONS)
    pd.testing.assert_frame_equal(whole[whole.model.isin(["m0", "m7"])].reset_index(drop=True), pair)
    assert all(given[name].equals(table) for name, table in many.items())


def test_without_a_patient_column_rows_are_resampled_with_a_warning():
    with pytest.warns(UserWarning, match="rows are resampled"):
        table = radlock.compare(LABELS.drop(columns="patient"), {"a": A}, **PERCENTILE | {"unit": None})
    assert_row(pick(table, model="a"), macro(A, labels=LABELS.assign(patient=LABELS.id)))


def test_threshold_metrics_say_which_threshold_they_took():
    with pytest.warns(UserWarning, match="0.5 and above"):
        table = radlock.compare(LABELS, {"a": A}, metrics=["f1"], **OPTIONS)
    assert pick(table, metric="f1", finding="Mass").estimate == pytest.approx(f1_score(LABELS.Mass, A.Mass >= 0.5))
    table = radlock.compare(LABELS, {"a": A}, metrics=["sensitivity"], threshold="sensitivity:0.9", **OPTIONS)
    assert 0.9 <= pick(table, metric="sensitivity").estimate < 0.92
    with pytest.raises(radlock.RadlockError, match="need a --threshold"):
        radlock.compare(LABELS, {"a": A.assign(Mass=A.Mass * 9)}, metrics=["f1"], **OPTIONS)


def test_null_labels_are_left_out_and_unscored_rows_are_reported():
    labels = LABELS.assign(Mass=LABELS.Mass.where(LABELS.index % 3 > 0))
    with pytest.warns(UserWarning, match="No model scores 5 labelled items"):
        row = pick(radlock.compare(labels, {"a": A[5:]}, **OPTIONS), finding="Mass")
    known = labels.Mass[5:].dropna()
    assert (row.n, row.estimate) == (len(known), pytest.approx(roc_auc_score(known, A.Mass[known.index])))


@pytest.mark.parametrize(
    ("b", "message"),
    [
        (B.assign(Mass=B.Mass.where(B.index != 3)), "column 'Mass', row 4 .*i00003"),
        (B.assign(Mass=B.Mass.where(B.index != 3, np.inf)), "column 'Mass', row 4 .*finite"),
        (B.drop(index=3), "lacks 1 item that another model scores: i00003"),
        (pd.concat([B, B[:1]]), "duplicate ids"),
        (B.assign(id="x" + B.id), "not in the labels"),
        (B.add_prefix("p_").rename(columns={"p_id": "id"}), "share no column"),
    ],
)
def test_bad_scores_are_named(b, message):
    with pytest.raises(radlock.RadlockError, match=message):
        radlock.compare(LABELS, {"a": A, "b": b}, **OPTIONS)


def test_a_folder_of_other_work_is_not_overwritten(tmp_path):
    (tmp_path / "figures").mkdir()
    with pytest.raises(radlock.RadlockError, match="Choose another folder"):
        radlock.compare(LABELS, {"a": A}, out=tmp_path, **OPTIONS)


@pytest.mark.parametrize("name", ["estimates.parquet", "provenance.json"])
def test_a_file_of_other_work_is_not_overwritten(tmp_path, name):
    (tmp_path / name).write_text("[1]")
    with pytest.raises(radlock.RadlockError, match="Choose another folder"):
        radlock.compare(LABELS, {"a": A}, out=tmp_path, **OPTIONS)


def test_a_second_comparison_deletes_only_what_the_first_wrote(tmp_path):
    out = tmp_path / "out"
    radlock.compare(LABELS, {"a": A}, groups=["sex"], out=out, **OPTIONS)
    (out / "figures/mine.png").touch()
    assert list(out.glob("*/*_gaps.*"))
    radlock.compare(LABELS, {"a": A}, out=out, **OPTIONS)
    assert (out / "figures/mine.png").exists() and not list(out.glob("*/*_gaps.*"))


def test_subsets_crossed_groups_held_out_thresholds_and_adjustment_are_the_plans():
    options = {
        "subsets": ["view=PA"],
        "split": "part:test,tune",
        "threshold": "youden",
        "redraw": True,
        "adjust": "holm",
    }
    table = radlock.compare(
        LABELS, {"a": A, "b": B}, groups=["sex*age", "age:50"], **OPTIONS | {"resamples": 1600}, **options
    )
    test = LABELS.part == "test"
    chosen = (LABELS.view == "PA") & (LABELS.sex == "F") & (LABELS.age > 50) & test
    row = pick(table, model="a", subset="view_PA", group="sex=F & age>50", finding="Mass")
    assert row.estimate == pytest.approx(roc_auc_score(LABELS.Mass[chosen], A.Mass[chosen]))
    assert pick(table, model="a", metric="fnr").note == "threshold chosen again in each draw"
    assert set(table.query("vs_group != '' and low.notna() and vs_model == ''").adjustment) == {"holm"}
    with pytest.raises(radlock.RadlockError, match="more than one split"):
        radlock.compare(LABELS, {"a": A}, split="view:PA,AP", **OPTIONS)


def test_columns_copied_from_the_labels_are_not_scores():
    portable = (LABELS.view == "AP").astype(int)
    with pytest.warns(UserWarning, match="not used: portable"):
        table = radlock.compare(LABELS.assign(portable=portable), {"a": A.assign(portable=portable)}, **PERCENTILE)
    assert_row(pick(table), macro(A))
    with pytest.raises(radlock.RadlockError, match="copies of the labels"):
        radlock.compare(LABELS, {"a": LABELS.join(A.add_prefix("prob_"))}, **OPTIONS)


def test_a_minimum_cell_hides_a_small_group_in_the_files_and_the_result(tmp_path):
    labels = LABELS.assign(ward=np.where(LABELS.patient <= 7, "small", "large"))
    options = OPTIONS | {"groups": ["ward"]}
    small = {"model": "a", "finding": "Edema", "group": "ward=small"}
    assert pick(radlock.compare(labels, {"a": A}, **options), **small).n_units == 7
    result = radlock.compare(labels, {"a": A}, **options, minimum_cell=11, out=tmp_path / "out")
    for table in (result, pd.read_parquet(tmp_path / "out/estimates.parquet")):
        assert pick(table, **small)[["estimate", "n", "n_units"]].isna().all()
        assert pick(table, model="a").estimate == pytest.approx(macro(A)[0], abs=1e-3)
    assert "fewer than 11 patients are hidden" in (tmp_path / "out/report.html").read_text()
    with pytest.raises(radlock.RadlockError, match="minimum_cell"):
        radlock.compare(labels, {"a": A}, **options, minimum_cell=1)


def test_a_comparison_that_writes_files_has_its_roc_curves(tmp_path):
    radlock.compare(LABELS, {"a": A}, id="id", unit="patient", resamples=200, out=tmp_path / "out")
    assert list(tmp_path.glob("out/figures/*_roc.png"))
