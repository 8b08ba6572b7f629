"""How numbers, names and other scripts are printed."""

import shutil
import subprocess
import warnings

import pytest
from PIL import Image

from radlock import compare
from radlock.analysis.table import ESTIMATES, as_frame
from radlock.plan.study import parse_plan
from radlock.report import fonts, formats
from radlock.report.forest import Forest, Point
from radlock.report.parts import gaps, side_by_side
from radlock.report.view import View
from radlock.report.words import group_words
from tests.support import micro


def row(**fields):
    return next(as_frame([{"metric": "auroc", "level": 0.95} | fields], ESTIMATES).itertuples())


@pytest.mark.parametrize(
    ("interval", "p", "sides", "text"),
    [
        ("percentile", 2 / 1001, 2, "<0.002"),
        ("percentile", 4 / 1001, 2, "0.004"),
        ("percentile", 1 / 1001, 1, "<0.001"),
        ("percentile", 2 / 1001, 1, "0.002"),
        ("corrected", 2 / 1001, 2, "0.002"),
        ("corrected", 1e-12, 2, "<0.0001"),
    ],
)
def test_a_p_value_at_the_floor_is_a_bound(interval, p, sides, text):
    assert formats.p_texts(row(interval=interval, p=p), 1000, sides)["p"] == text


def test_an_estimate_lies_in_its_printed_interval_and_no_limit_is_rounded_to_zero():
    outside = row(estimate=0.91, low=0.8, high=0.9)
    assert formats.with_interval(outside, 0.95) == "0.910 (0.800 to 0.910, widened to the estimate)"
    narrow = row(metric="fnr", vs_model="a", estimate=0.0004, low=0.0001, high=0.0007)
    assert formats.with_interval(narrow, 0.95) == "+0.0004 (0.0001 to 0.0007)"
    assert (formats.plain_estimate(narrow), formats.plain_limits(narrow)) == ("+0.04", "+0.01 to +0.07")


def test_groups_in_words():
    labels = ["sex=F", "sex=X", "age<=40", "40<age<=60", "sex=M & age>60", "sex missing"]
    assert [group_words(parse_plan(micro.plan()), label) for label in labels] == [
        *("women", "sex X", "age 40 or under", "age over 40 to 60", "men, age over 60", "sex not recorded")
    ]


@pytest.mark.parametrize(("main", "finding"), [(None, "Mass"), (["Nodule"], "Nodule")])
def test_page_one_finds_a_planted_gap_in_one_finding_and_keeps_to_the_main_findings(main, finding):
    labels, plan = micro.cohort(patients=400), micro.plan(models=["a"]) | {"hypotheses": {}}
    scores = micro.predictions(labels, 2, 0)
    scores["Mass"] = micro.predictions(labels, 2 * (labels.sex == "M"), 0)["Mass"]
    plan["report"] = {"main_findings": main}
    view = View(parse_plan(plan), micro.results(plan, {"site": labels}, {("a", "site"): scores}))
    card = next(gaps.parts(view)).cards[0]
    assert card.statement.startswith(f"AUROC for {finding} ")
    assert main or (card.outcome == "A gap" and card.statement.endswith("higher for men than for women."))
    (table,) = next(side_by_side.parts(view)).tables
    assert len(table.rows) == len(main or micro.FINDINGS) + 1


def test_japanese_is_drawn_where_a_font_has_it(tmp_path):
    if not (shutil.which("fc-list") and subprocess.run(["fc-list", ":lang=ja"], capture_output=True).stdout):
        pytest.skip("no Japanese font is installed")
    point = Point("AUROC", "\u6c17\u80f8", "\u30e2\u30c7\u30eb", 0.8, (0.7, 0.9), "")
    with warnings.catch_warnings():
        # Matplotlib warns of each character that it draws as a box.
        warnings.simplefilter("error")
        Forest("names", "", [point], {}, {point.series: 0}).save(tmp_path, "")


def test_a_png_has_its_true_size_and_a_pdf_embeds_truetype_for_any_script_of_the_usual_font(tmp_path, caplog):
    point = Point("AUROC", "\u00c5ge \u2265 60, \u03b1", "Gr\u00f6\u00dfe \u22121", 0.8, (0.7, 0.9), "")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        png, pdf = Forest("names", "", [point], {}, {point.series: 0}).save(tmp_path, "A notice")
    with Image.open(png) as picture:
        assert picture.width / picture.info["dpi"][0] == pytest.approx(7, abs=0.01)
        assert picture.getpixel((0, 0)) == (255, 255, 255, 255) and picture.convert("L").getextrema()[0] == 0
    assert b"/FontFile2" in pdf.read_bytes() and b"/Type3" not in pdf.read_bytes()
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


def test_a_damaged_font_in_the_cache_is_made_again_and_a_cache_that_refuses_it_is_done_without(tmp_path, monkeypatch):
    monkeypatch.setattr("matplotlib.font_manager.fontManager.ttflist", [])
    monkeypatch.setattr("matplotlib.get_cachedir", lambda: tmp_path)
    family = fonts.latin_family.__wrapped__()
    whole = (font := min(tmp_path.iterdir())).read_bytes()
    font.write_bytes(b"")
    assert fonts.latin_family.__wrapped__() == family and font.read_bytes() == whole
    monkeypatch.setattr("matplotlib.get_cachedir", lambda: font)
    assert fonts.latin_family.__wrapped__() == "DejaVu Sans" != family


def test_compare_takes_names_in_other_scripts():
    labels, model, ward = micro.cohort(), "\u80f8\u90e8", "\u75c5\u68df"
    labels[ward] = labels["sex"].map({"F": "\u6771", "M": "\u897f"})
    subsets = [f"{ward}=\u6771", f"{ward}=\u897f"]
    table = compare(labels, {model: micro.predictions(labels, 1, 0)}, id="id", unit="patient", subsets=subsets)
    assert set(table.model) == {model} and set(table.subset) == {"all", f"{ward}_\u6771", f"{ward}_\u897f"}
