import os
from pathlib import Path

import pytest

from tests.support.project import Project


@pytest.fixture(autouse=True)
def _own_ledger(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty project, as the working directory. The space in its path is deliberate."""
    root = tmp_path / "my project"
    root.mkdir()
    monkeypatch.chdir(root)
    return Project(root)


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("RADLOCK_TEST_DATA"):
        pytest.skip("RADLOCK_TEST_DATA does not name a folder of real files")
    return Path(os.environ["RADLOCK_TEST_DATA"]).resolve()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and os.environ.get("RADLOCK_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"skipped, and RADLOCK_NO_SKIPS is set: {report.longrepr}"
    return report
