import shutil

import pytest

from radlock.plan import study
from radlock.plan.audit import Audit
from radlock.plan.schema import Plan
from tests.concepts.world import World


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    return World(tmp_path_factory.mktemp("world"))


@pytest.fixture
def study_files(project, world):
    return shutil.copytree(world.folder, project.folder(), dirs_exist_ok=True)


@pytest.fixture(autouse=True)
def _plans_have_audits(monkeypatch):
    if "audits" not in Plan.model_fields:

        class PlanWithAudits(Plan):
            audits: dict[str, Audit] = {}  # noqa: RUF012

        monkeypatch.setattr(study, "Plan", PlanWithAudits)
