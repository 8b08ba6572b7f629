"""If one of these fails, change the code or add a migration: the recorded files are what users have."""

import tarfile

import pandas as pd
import pytest

from radlock import __version__
from radlock.analysis.table import COORDINATES
from radlock.commands.bundle.verify import verify_bundle
from radlock.commands.export import export
from radlock.commands.verify import verify
from radlock.plan.study import Study
from radlock.registration import status
from radlock.registration.records import read_chain
from tests.compatibility.record import HERE, IS_RELEASE, SURFACE, surface

FIRST = HERE / "simulated-project-0.1.0.tar.xz"


@pytest.fixture(params=sorted(HERE.glob("*.tar.xz")), ids=lambda path: path.name)
def stored(request, project):
    with tarfile.open(request.param) as archive:
        archive.extractall(project.root, filter="data")
    return project


def test_every_promised_name_and_default_is_still_there():
    assert set(SURFACE.read_text().splitlines()) - surface() == set()


def test_this_version_is_recorded():
    hint = "Run: python -m tests.compatibility.record"
    assert surface() <= set(SURFACE.read_text().splitlines()), hint
    assert (HERE / f"simulated-project-{__version__}.tar.xz").exists() == IS_RELEASE, hint


def test_stored_results_verify_and_an_edit_to_them_is_caught(stored):
    assert verify("study").problems == []
    path = stored.root / "results/study/estimates.csv"
    path.write_text(path.read_text().replace("0.7", "0.8", 1))
    assert any("estimates.csv: differs" in problem for problem in verify("study").problems)


def test_a_stored_study_can_be_amended_and_keeps_its_estimates_and_statuses(stored):
    before, verdicts = stored.estimates().assign(standardised="").set_index(COORDINATES), stored.verdicts()
    assert {"registered", "amended", "post-hoc"} <= set(before["status"])
    path = stored.folder() / "plan.yaml"
    path.write_text(path.read_text().replace("\nanalyses:\n", "\nanalyses:\n  new: {dataset: site, models: [b, c]}\n"))
    stored.amend()
    stored.run(until="report")
    after = stored.estimates().set_index(COORDINATES)
    assert len(after) > len(before) and verify("study").problems == []
    pd.testing.assert_frame_equal(after.loc[before.index, before.columns], before)
    pd.testing.assert_frame_equal(stored.verdicts()[verdicts.columns], verdicts)


def test_stored_results_export_and_are_computed_again_from_the_bundle(stored):
    export("study", stored.root / "study.zip", with_scores=True)
    findings = verify_bundle(stored.root / "study.zip")
    assert findings.problems == []
    assert any(line.startswith(f"{len(stored.estimates())} estimates") for line in findings.checked)
    is_older = read_chain(Study("study"))[0].format == 1
    assert any("in its older format" in line for line in findings.unchecked) == is_older


@pytest.mark.parametrize("stored", [FIRST], indirect=True, ids=["0.1.0"])
def test_a_status_that_later_rules_would_change_verifies_and_is_reported(stored, monkeypatch):
    usual = status._at_arrival

    def stricter(number, sides):
        return status.Status("post-hoc") if any(side.other_models for side in sides) else usual(number, sides)

    assert verify("study").differences == []
    monkeypatch.setattr(status, "_at_arrival", stricter)
    lines = verify("study").lines("study")
    assert any(line.startswith("Differs today") and "as amended" in line and "be post-hoc" in line for line in lines)
    assert "Differs today" in export("study", stored.root / "study.zip")


def test_a_stored_status_that_the_plans_alone_rule_out_does_not_verify(stored, monkeypatch):
    monkeypatch.setattr(status, "_at_arrival", lambda number, sides: status.Status("post-hoc"))
    assert any("such as the status of" in problem for problem in verify("study").problems)
