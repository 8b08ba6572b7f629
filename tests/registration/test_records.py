import hashlib
import json

import pytest

from radlock.commands.lock import register
from radlock.core.errors import RadlockError
from radlock.plan.study import Study
from radlock.registration.records import read_chain
from tests.support import micro


def test_a_lock_holds_every_default_and_the_hashes_of_local_files(project):
    micro.install(project)
    lock = json.loads((project.folder() / "lock.json").read_text())
    assert lock["plan"]["hypotheses"]["H1"]["alpha"] == 0.05
    assert (
        lock["plan"]["datasets"]["site"]["table"]["sha256"]
        == hashlib.sha256((project.folder() / "labels.csv").read_bytes()).hexdigest()
    )
    assert lock["plan_sha256"] in (project.folder() / "registration.md").read_text()


def test_locking_again_changes_nothing_and_never_replaces_a_lock(project):
    plan = micro.install(project)
    before = (project.folder() / "lock.json").read_bytes()
    assert "already locked" in project.lock()
    with pytest.raises(RadlockError, match="nothing to amend"):
        project.amend()
    with pytest.raises(RadlockError, match='title: "Micro-study" -> "Other"'):
        project.lock(plan | {"title": "Other"})
    assert (project.folder() / "lock.json").read_bytes() == before


def test_an_edited_local_file_is_a_changed_plan(project):
    micro.install(project)
    with (project.folder() / "a.csv").open("a") as stream:
        stream.write("extra,0.5,0.5,0.5\n")
    with pytest.raises(RadlockError, match=r"models\.a\.file\.sha256"):
        project.run()


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("lock.json", lambda path: path.write_text(path.read_text().replace('"seed": 7', '"seed": 9')), "was edited"),
        (
            "amendments/001.json",
            lambda path: path.write_text(path.read_text().replace("A test.", "Other.")),
            "was edited",
        ),
        ("amendments/001.json", lambda path: path.unlink(), "is missing"),
        ("lock.json", lambda path: path.unlink(), "is missing"),
        (
            "amendments/001.json",
            lambda path: path.write_text(path.with_name("002.json").read_text()),
            "does not follow",
        ),
        ("lock.json", lambda path: path.write_text("{"), "not valid JSON"),
    ],
)
def test_a_broken_chain_is_named(project, name, damage, message):
    plan = micro.install(project)
    for title in ("Second", "Third"):
        project.amend(plan | {"title": title})
    assert len(read_chain(Study("study"))) == 3
    damage(project.folder() / name)
    with pytest.raises(RadlockError, match=f"{name}: {message}"):
        project.run()


def test_the_report_says_that_a_lock_is_local_until_a_registry_is_attached(project):
    micro.install(project)
    page = project.root / "results/study/report.html"
    project.run(until="report")
    assert "its date is not attested" in page.read_text()
    register("study", "https://registry.example/abcde", None)
    assert project.run(until="report") == [("report", "study")]
    assert "its date is not attested" not in page.read_text() and "https://registry.example/abcde" in page.read_text()
