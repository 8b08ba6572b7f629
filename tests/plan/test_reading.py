import subprocess
import sys

import pytest

from radlock.core.errors import RadlockError
from radlock.plan.overlap import training_overlap
from radlock.plan.study import Study, parse_plan
from tests.support import micro
from tests.support.project import REPOSITORY

TEXT = """\
format: 1
title: 2026-01-02
prior_knowledge: no
datasets:
  nih: {kind: nih, exclude: {age: {above: 100}}}
models:
  clip: {kind: transformers, weights: {hub: a/b, revision: 0123456789012345678901234567890123456789}}
  file: {kind: predictions, file: "https://example.org/scores.csv"}
prompts:
  T1: {positive: "{finding}", negative: "no {finding}"}
groups:
  sex: {reference: M}
  age: {edges: [18, 40, 60], reference: 40<age<=60}
analyses:
  primary: {dataset: nih, models: [file, clip], prompts: [T1], groups: [sex, age]}
hypotheses:
  H1: {analysis: primary, contrast: {model: clip, group: sex=F, vs_group: sex=M}, test: equivalence, margin: 1e-3}
"""


def read(project, text):
    (project.folder() / "plan.yaml").write_text(text)
    return Study.find("study").read_plan()


def test_yaml_traps_are_not_fallen_into(project):
    plan = read(project, TEXT)
    assert (plan.title, plan.prior_knowledge, plan.hypotheses["H1"].margin) == ("2026-01-02", "no", 0.001)
    assert plan.models["clip"].weights.revision.startswith("0123")


def test_comments_key_order_and_spelled_out_defaults_keep_the_digest(project):
    digest = read(project, TEXT).digest()
    lines = TEXT.splitlines(keepends=True)
    reordered = "".join(["# A comment.\n", *lines[3:6], lines[7], lines[6], *lines[8:], *lines[:3]])
    assert read(project, reordered + "bootstrap: {seed: 2026, level: .950}\n").digest() == digest
    assert read(project, TEXT + "bootstrap: {seed: 2027}\n").digest() != digest


def test_the_defaults_of_format_1_are_frozen(project):
    """A changed default, or a new field that does not default to null, would change locked studies."""
    assert read(project, TEXT).digest() == "335071a5059126e42379bdd112930efd96186a7c800648f4e2e7049468dbfef5"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("exclude:", "exclued:", r"line 5 .*unknown key 'exclued'. Did you mean 'exclude'"),
        ("  age: {edges", "\tage: {edges", r"line 13: .*has a tab"),
        ("format: 1", "format:\xa01", r"Line 1 has a no-break space"),
        ("prior_knowledge: no", "prior_knowledge: Known: all", r"has a second colon"),
        ("prior_knowledge: no", "prior_knowledge: \u201cno\u201d", r"curly quotation marks"),
        ("above: 100", "abvoe: 100", r"line 5 .*Did you mean 'above'"),
        ("hypotheses:", "hypothesis:", r"line 16 .*Did you mean 'hypotheses'"),
        ("  age: {edges", "  sex: {edges", r"line 13 .*duplicate key 'sex', first given on line 12"),
        ("[file, clip]", "[file, clpi]", r"line 15 .*unknown model 'clpi'. Did you mean 'clip'"),
        ("dataset: nih,", "dataset: nhi,", r"line 15 .*Did you mean 'nih'"),
        ("kind: predictions", "kind: prediction", r"line 8 .*Did you mean 'predictions'"),
        ("test: equivalence", "test: equivalent", r"line 17 .*Did you mean 'equivalence'"),
        ("reference: 40<age<=60", "reference: 40<age<60", r"line 13 .*Did you mean '40<age<=60'"),
        ("{age: {above", "{aeg: {above", r"line 5 .*Did you mean 'age'"),
        ("analysis: primary", "analysis: primery", r"line 17 .*Did you mean 'primary'"),
        ("{model: clip, group", "{group", r"line 17 .*several models"),
        ('positive: "{finding}"', "positive: {finding}", r"line 10 .*needs quotes"),
        ('"no {finding}"', '"no {label}"', r"line 10 .*placeholder"),
        ("prior_knowledge: no\n", "", r"'prior_knowledge' is required"),
        ("0123456789012345678901234567890123456789", "main", r"line 7 .*not a branch"),
        ("https://", "http://", r"line 8 .*not an https"),
        ("format: 1", "format: 2", r"line 1 .*format 1, not 2"),
        ("margin: 1e-3", "margin: .nan", r"line 17 "),
        ("[18, 40, 60]", "[18, 40, 60", r"line 13: not valid YAML"),
        ("[file, clip]", "&loop [*loop]", r"levels"),
    ],
)
def test_a_mistake_is_named_with_its_line(project, old, new, message):
    assert old in TEXT
    with pytest.raises(RadlockError, match=r"plan\.yaml.*" + message):
        read(project, TEXT.replace(old, new))


@pytest.mark.parametrize(
    ("trained_on", "origin", "expected"),
    [
        (["ChestX-ray14"], ["nih"], "yes"),
        (["nih"], ["RSNA"], "yes"),
        (["site"], [], "yes"),
        (["mimic-cxr"], ["nih"], "none declared"),
        (None, ["nih"], "unknown"),
    ],
)
def test_training_overlap(trained_on, origin, expected):
    plan = micro.plan()
    plan["models"]["a"]["trained_on"], plan["datasets"]["site"]["origin"] = trained_on, origin
    assert training_overlap(parse_plan(plan), "a", "site") == expected


@pytest.mark.parametrize("module", ["radlock.pipeline.workflow", "radlock.cli"])
def test_parsing_the_snakefile_and_starting_the_command_need_no_scientific_package(module):
    code = f"import sys, {module}; print({{'numpy', 'pandas', 'torch', 'pyarrow', 'threadpoolctl'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=REPOSITORY / "workflow", text=True) == "set()\n"
