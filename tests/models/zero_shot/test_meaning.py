"""A vendor's file in any of its usual forms gives the clean file's numbers, or stops and names the setting."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score, roc_auc_score

import radlock
from radlock.analysis.evaluate import evaluate
from radlock.analysis.inputs import Inputs
from radlock.analysis.rows import RowMaker
from radlock.commands.check import check
from radlock.commands.compare import run_comparison
from radlock.commands.compare_plan import Request
from radlock.commands.terminal import print_tables
from radlock.core.errors import RadlockError
from radlock.core.parquet import write_table
from radlock.models.predictions.codes import likely_codes
from radlock.models.predictions.precision import as_decimals
from radlock.models.predictions.suspicion import are_flags, edge_of_rows
from radlock.models.scores import Scores, read_scores, write_scores
from radlock.plan.study import parse_plan
from radlock.report.parts import opening
from tests.support import micro
from tests.support.project import pick

LABELS = micro.cohort()
CLEAN = micro.predictions(LABELS, 2.0, 1).set_index("id")
FAILED = np.arange(len(CLEAN)) % 10 == 0
RATES = {"metrics": ["sensitivity", "specificity"], "threshold": 0.7}


def compared(scores, **options):
    return radlock.compare(LABELS, {"v": scores}, id="id", unit="patient", resamples=200, **options)


def assert_rates(estimates, scores=CLEAN, **where):
    for finding in micro.FINDINGS:
        for metric, label in (("sensitivity", 1), ("specificity", 0)):
            expected = recall_score(LABELS[finding], scores[finding] >= 0.7, pos_label=label)
            assert pick(estimates, finding=finding, metric=metric, **where).estimate == pytest.approx(expected)


@pytest.mark.parametrize(
    "save",
    [
        lambda table, path: table.astype("float32").reset_index().to_parquet(path),
        lambda table, path: table.astype("float32").astype("float64").to_csv(path),
        lambda table, path: table.astype("float32").to_csv(path, float_format="%.9g"),
        lambda table, path: table.astype("float32").to_csv(path, float_format="%.8f"),
        lambda table, path: table.astype("float32").reset_index().to_json(path, orient="records"),
    ],
    ids=["parquet", "widened", "nine digits", "eight places", "json"],
)
def test_single_precision_at_the_threshold_behaves_as_its_decimal(tmp_path, save):
    save(CLEAN.round(1), tmp_path / "scores")
    assert_rates(compared(tmp_path / "scores", **RATES), CLEAN.round(1))


def test_doubles_beside_the_threshold_are_left_alone():
    values = np.array([0.7, 0.7 - 1e-9, 0.699999988079071, 2.0**40 + 2**20, np.nan])
    np.testing.assert_array_equal(as_decimals(values), values)


@pytest.mark.parametrize(("scale", "scores"), [("percent", CLEAN * 100), ("logit", np.log(CLEAN / (1 - CLEAN)))])
def test_another_scale_stops_until_it_is_declared(scale, scores):
    with pytest.raises(RadlockError, match=r"threshold 0.7 looks meant for 0 to 1.*--scale v=percent"):
        compared(scores, **RATES)
    assert_rates(compared(scores, scales=[f"v={scale}"], **RATES))
    assert_rates(compared(scores, scales=["raw"], **RATES), scores)


def test_a_percentage_at_the_threshold_is_positive():
    scores = (CLEAN * 0 + 57.3).where(CLEAN >= 0.7, CLEAN * 50)
    assert_rates(compared(scores, scales=["percent"], **RATES | {"threshold": 0.573}))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 70}, "threshold 70 would call every item alike"),
        ({"scales": ["percent"]}, "does not fit --scale v=percent"),
        ({"scales": ["w=percent"]}, "no file of --scores is named 'w'"),
        ({"blanks": ["negativ"]}, "--blank: .*Did you mean 'negative'"),
    ],
)
def test_settings_that_do_not_fit_are_refused(options, message):
    with pytest.raises(RadlockError, match=message):
        compared(CLEAN, **RATES | options)


@pytest.mark.parametrize("code", [-1, 999, "ERROR"])
def test_a_code_stops_until_it_is_declared_and_is_then_left_out(code):
    scores = CLEAN.assign(Mass=CLEAN["Mass"].astype(type(code) if code == "ERROR" else float).mask(FAILED, code))
    with pytest.raises(RadlockError, match=f"--failure v={code}"):
        compared(scores, common=True)
    estimates = compared(scores, failures=[code], blanks=["negative"])
    assert pick(estimates, finding="Mass").estimate == pytest.approx(
        roc_auc_score(LABELS["Mass"][~FAILED], CLEAN["Mass"][~FAILED])
    )
    assert pick(estimates, finding="Edema").n == len(LABELS)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([0, 1, -1, -1], [-1]),
        ([0, 1, 9], [9]),
        ([*range(101), -1], [-1]),
        ([*np.linspace(0.5, 90.5, 50), -1, 999], [-1, 999]),
        ([*np.linspace(-4.1, 4.2, 50), -999, -999], [-999]),
        (np.linspace(-4.1, 4.2, 50), []),
        ([0, 1, 2], []),
        ([1, 2, 3, 4, 5], []),
        ([-2, -1, 0, 1, 2], []),
        ([0, 100], []),
        ([*range(101), *[-1, -2] * 5], [-2, -1]),
        ([*range(101), *[998, 999] * 5], [998, 999]),
        ([*range(101), *[-1, 999] * 5], [-1, 999]),
        ([*np.linspace(0.01, 0.99, 50), -1, -2, -3, -4], [-4, -3, -2, -1]),
        ([*range(0, 1001, 7), *[-1] * 5], [-1]),
        ([*[1, 2, 3, 4, 5] * 9, 99, 99], [99]),
        ([*[1, 2, 3, 4, 5] * 9, 9, 9], [9]),
        ([*[1, 2, 3, 4, 5] * 9, *[-1, -2] * 5], [-2, -1]),
        ([*np.linspace(-4.1, 4.2, 50), *[-998, -999, 999] * 3], [-999, -998, 999]),
        ([*[0, 1] * 20, *[-1, -2] * 3], [-2, -1]),
        ([*range(-2, 3)] * 9, []),
        ([*range(-3, 4)] * 9, []),
        ([*[-2, -1] * 20, 0, 0, 1], []),
        ([-3, -2, 2, 3] * 9, []),
        ([*range(-40, 101, 10)] * 3, []),
        ([*range(-100, 101)] * 2, []),
        (np.random.default_rng(0).normal(10, 5, 400).round(), []),
        ([*range(1, 10)] * 9, []),
        ([*range(13), 98, 99, 100] * 3, []),
        ([0, 1, 10, 50, 99] * 9, []),
        ([], []),
    ],
)
def test_codes_are_told_from_grades_and_logits(values, codes):
    assert likely_codes(np.array(values, float), signed=False) == codes


def test_a_code_can_be_declared_a_score():
    scores = CLEAN.assign(Mass=CLEAN["Mass"].mask(FAILED, -1))
    row = pick(compared(scores, failures=["none"]), finding="Mass")
    assert row.estimate == pytest.approx(roc_auc_score(LABELS["Mass"], scores["Mass"]))


def test_missing_output_is_judged_per_finding_for_every_model(capsys):
    is_ap = (LABELS["view"] == "AP").to_numpy()
    scores = {"a": CLEAN, "v": CLEAN.assign(Mass=CLEAN["Mass"].mask(is_ap))}
    view, _ = run_comparison(Request(labels=LABELS, scores=scores, id="id", unit="patient", common=True), None)
    for finding, used in (("Edema", np.ones(len(LABELS), bool)), ("Mass", ~is_ap)):
        row = pick(view.results.estimates, model="a", finding=finding)
        assert row.n == used.sum()
        assert row.estimate == pytest.approx(roc_auc_score(LABELS[finding][used], CLEAN[finding][used]))
    print_tables(view)
    assert f"v gave no score for, left out of that finding: Mass {is_ap.sum()}." in capsys.readouterr().out


@pytest.mark.parametrize(
    "options", [RATES, RATES | {"common": True}, RATES | {"blanks": ["left_out"]}, {"common": True}]
)
def test_blanks_below_the_threshold_are_never_left_out(options):
    with pytest.raises(RadlockError, match=f"has {(CLEAN < 0.7).sum().sum()} blanks.*--blank v=negative"):
        compared(CLEAN.where(CLEAN >= 0.7), **options)


def test_blanks_read_as_negative_give_the_full_files_rates_and_no_auroc():
    estimates = compared(CLEAN.where(CLEAN >= 0.7), blanks=["negative"], threshold=0.7)
    assert_rates(estimates)
    assert np.isnan(pick(estimates, finding="Mass").estimate)
    logits = np.log(CLEAN / (1 - CLEAN)) - np.log(0.7 / 0.3)
    assert_rates(compared(logits.where(logits >= 0), blanks=["negative"], **RATES | {"threshold": 0}))


def test_a_file_of_flagged_rows_alone_stops_until_the_others_are_declared():
    listed = CLEAN[(CLEAN >= 0.7).any(axis=1)]
    with pytest.raises(RadlockError, match=f"no row for {len(CLEAN) - len(listed)} items.*--unlisted v=negative"):
        compared(listed, **RATES)
    assert_rates(compared(listed, unlisted=["negative"], **RATES))


@pytest.mark.parametrize(("yes", "no"), [(1, 0), ("Yes", "no"), (True, False), ("Positive", "NEGATIVE")])
def test_flags_get_rates_and_no_auroc(yes, no):
    estimates = compared((CLEAN >= 0.7).map(lambda flag: yes if flag else no))
    assert_rates(estimates)
    assert estimates[estimates["metric"] == "auroc"]["estimate"].isna().all()
    assert "only yes or no" in pick(estimates, finding="Mass").note


def test_no_rule_moves_the_threshold_of_flags():
    assert_rates(compared((CLEAN >= 0.7).astype(int), **RATES | {"threshold": "sensitivity:0.99"}))


def test_a_study_reads_scores_as_compare_does_and_counts_the_blanks(project, capsys):
    micro.install(project, lock=False)
    (CLEAN.where(CLEAN >= 0.7) * 100).to_csv(project.folder() / "b.csv")
    plan = micro.plan(coverage="common", **RATES)
    plan["models"]["b"]["probabilities"] = False
    project.write(plan)
    with pytest.raises(RadlockError, match=r"(?s)'scale: percent'.*'blank: negative'"):
        project.run(exploratory=True)
    plan["models"]["b"] |= {"scale": "percent", "blank": "negative"}
    project.write(plan)
    project.run(exploratory=True)
    assert_rates(project.estimates("study-exploratory"), model="b")
    assert f"{(CLEAN < 0.7).sum().sum()} blanks" in capsys.readouterr().err
    table = pd.read_csv(project.root / "results/study-exploratory/tables/no_output.csv")
    row = table[(table["Read as"] == "negative") & (table["Label"] == "Mass positive")].iloc[0]
    missed = ((CLEAN["Mass"] < 0.7).to_numpy() & (LABELS["Mass"] == 1)).sum()
    assert row["All"].startswith(f"{missed} of {LABELS['Mass'].sum()}")
    project.run(rehearse=True)


def test_check_lists_every_fault_with_its_count(project):
    micro.install(project, lock=False)
    plan = micro.plan(**RATES)
    plan["models"]["c"] = {"kind": "predictions", "file": "c.csv"}
    plan["analyses"]["main"]["models"].append("c")
    project.write(plan)
    CLEAN.assign(Edema="x", Mass=CLEAN["Mass"].mask(FAILED, -1)).to_csv(project.folder() / "a.csv")
    CLEAN.assign(Mass=CLEAN["Mass"].mask(FAILED))[1:].to_csv(project.folder() / "b.csv")
    (CLEAN * 100).to_csv(project.folder() / "c.csv")
    with pytest.raises(RadlockError, match="for 4 faults") as raised:
        list(check("study", [], None))
    count = FAILED.sum()
    for fault in ("column 'Edema'", f"a.csv: {count} cells", f"model b has no score for {count} ", "c.csv: its"):
        assert fault in str(raised.value)
    (project.folder() / "labels.csv").unlink()
    with pytest.raises(RadlockError, match=r"(?s)labels\.csv: is missing.*a\.csv.*c\.csv"):
        list(check("study", [], None))


def test_rounded_scores_that_stop_short_are_not_left_out():
    with pytest.raises(RadlockError, match=r"stop short at 0.3\b"):
        compared(CLEAN.round(2).where(CLEAN.round(2) >= 0.3), common=True)


def test_unknown_scores_are_not_averaged():
    options = {"examination": "patient", "pool": "mean", "blanks": ["negative"]}
    with pytest.raises(RadlockError, match="their mean is unknown"):
        compared(CLEAN.where(CLEAN >= 0.7), **options)


def test_scores_stored_by_the_first_release_are_still_judged_per_row(tmp_path):
    frame = CLEAN.assign(Mass=CLEAN["Mass"].mask(FAILED))
    write_table(tmp_path / "old", frame.add_prefix("score/").reset_index().assign(prompt=""), "scores")
    write_scores(tmp_path / "new", {"": Scores(frame)})
    for stored, used in (("old", (~FAILED).sum()), ("new", len(LABELS))):
        scores = {(model, "site"): read_scores(tmp_path / stored) for model in "ab"}
        maker = RowMaker(parse_plan(micro.plan(coverage="common")), Inputs({"site": micro.records(LABELS)}, scores))
        assert pick(evaluate(maker).estimates, model="a", finding="Edema").n == used


EXPORTS = {
    "places": lambda values: values.astype("f4").astype(float).round(10),
    "fifteen digits": lambda values: np.array([float(f"{each:.15g}") for each in values.astype("f4").tolist()]),
    "eight digits": lambda values: np.array([float(f"{each:.8g}") for each in values.astype("f4").tolist()]),
    "half": lambda values: values.astype("f2").astype(float),
    "percent": lambda values: values.astype("f4").astype(float) * 100,
    "percent, printed": lambda values: (values.astype("f4").astype(float) * 100).round(6),
    "percent, single": lambda values: (values.astype("f4") * 100).astype(float),
    "percent, single, printed": lambda values: (values.astype("f4") * 100).astype(str).astype(float),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_narrow_floats_give_back_their_decimals_and_keep_their_order(name):
    steps = np.array([*range(101), np.nan, -100])
    np.testing.assert_array_equal(as_decimals(EXPORTS[name](steps / 100)), steps if "percent" in name else steps / 100)
    unrounded = np.unique(EXPORTS[name](np.random.default_rng(0).random(5000)))
    assert (np.diff(as_decimals(unrounded)) > 0).all()


@pytest.mark.parametrize(
    "values",
    [
        [0.69999999, 0.7, 0.89999998],
        [0.699999988, 0.699999988079071],
        [0.1, 0.9, 0.69999999],
        np.arange(65) / 64,
        *(np.random.default_rng(0).random(5000).round(places) * top for places in (4, 7, 8, 17) for top in (1, 100)),
    ],
)
def test_other_decimals_are_neither_moved_nor_merged(values):
    np.testing.assert_allclose(as_decimals(np.array(values)), values, rtol=1e-15)


@pytest.mark.parametrize("options", [{}, RATES, RATES | {"threshold": "youden"}, {"common": True}])
def test_flagged_rows_alone_stop_whatever_the_threshold(options):
    with pytest.raises(RadlockError, match=r"highest scores stop short at 0\.6.*--unlisted v=negative"):
        compared(CLEAN[(CLEAN >= 0.6).any(axis=1)], **options)


def test_the_scores_of_one_split_run_and_page_one_counts_the_others():
    is_test = (LABELS["part"] == "test").to_numpy()
    view, _ = run_comparison(Request(labels=LABELS, scores={"v": CLEAN[is_test]}, id="id", unit="patient"), None)
    assert pick(view.results.estimates, finding="Mass").n == is_test.sum()
    facts = dict(next(opening.parts(view)).facts)
    assert facts["No output"].startswith(f"No model gave a score for {(~is_test).sum()} of the labelled ")


def test_the_ends_of_a_scale_are_no_edge():
    mass = CLEAN[["Mass"]].to_numpy()
    for values in (np.hstack([mass, 1 - mass]), mass.clip(0.2, 0.8), mass**8, 0.45 + mass**0.5 / 10):
        assert edge_of_rows(values) is None
    assert edge_of_rows(np.ones((20, 1))) == 1


@pytest.mark.parametrize("options", [{"threshold": 70}, {"scales": ["percent"]}])
def test_findings_on_two_scales_stop_but_small_percentages_do_not(options):
    percent = CLEAN * 100
    with pytest.raises(RadlockError, match=r"those of Mass look like 0 to 1.*--scale v=raw"):
        compared(percent.assign(Mass=CLEAN["Mass"]), **RATES | options)
    with pytest.raises(RadlockError, match="those of Mass look like"):
        compared(percent.round(2).assign(Mass=(CLEAN["Mass"] * 0.7).round(4)), **RATES | options)
    rare = percent.assign(Mass=CLEAN["Mass"] * 0.7).round(2)
    assert_rates(compared(rare, **RATES | options), rare / 100)


def test_any_two_values_are_flags_unless_they_are_few_or_on_one_side():
    estimates = compared((CLEAN >= 0.7) * 0.8 + 0.1)
    assert_rates(estimates)
    assert estimates[estimates["metric"] == "auroc"]["estimate"].isna().all()
    for scores in ([0.1, 0.9] * 3, [0.3] * 50, [0, 0.01] * 50):
        assert not are_flags(np.array(scores))


def test_percent_signs_are_read_once_the_scale_is_declared():
    written = (CLEAN * 100).round(2).astype(str) + " %"
    with pytest.raises(RadlockError, match=r"percentages\. Declare --scale v=percent"):
        compared(written, **RATES)
    assert_rates(compared(written, scales=["percent"], **RATES), CLEAN.round(4))
    coded = written.assign(Mass=written["Mass"].mask(FAILED, "-1"))
    with pytest.raises(RadlockError, match=r"with and without a percent sign.*--failure v=-1"):
        compared(coded, scales=["percent"])
    assert pick(compared(coded, scales=["percent"], failures=[-1]), finding="Mass").n == (~FAILED).sum()


def test_python_takes_one_value_for_a_list_and_a_dictionary_for_a_table():
    options = {"groups": "sex", "metrics": "auroc", "findings": "Mass", "subsets": "view=AP", "failures": -1}
    listed = compared(CLEAN, **{name: [value] for name, value in options.items()})
    assert compared(CLEAN.reset_index().to_dict("list"), **options)["estimate"].equals(listed["estimate"])
    for bare in (CLEAN.to_numpy(), CLEAN["Mass"].to_dict(), None):
        with pytest.raises(RadlockError, match=r"scores\['v'\]: .* not a table with named columns"):
            compared(bare)
    with pytest.raises(RadlockError, match="under its model's name"):
        radlock.compare(LABELS, CLEAN, id="id")
