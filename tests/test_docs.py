import re
import runpy

from radlock.commands.verify import verify
from tests.support import micro
from tests.support.project import REPOSITORY


def test_the_plan_reference_is_the_schemas():
    generated = runpy.run_path(str(REPOSITORY / "docs/make_reference.py"))["reference"]()
    assert (REPOSITORY / "docs/plan-reference.md").read_text() == generated


def test_the_example_plan_runs_and_verifies(project):
    micro.install(project, "vendor", lock=False)
    example = re.search(r"```yaml\n(.*?)```", (REPOSITORY / "docs/plan.md").read_text(), re.S)[1]
    (project.folder("vendor") / "plan.yaml").write_text(example)
    project.run("vendor", rehearse=True)
    project.lock(study="vendor")
    project.run("vendor", until="report")
    assert project.verdicts("vendor").verdict[0] == "supported" and verify("vendor").problems == []


def test_links_lead_somewhere():
    for page in [REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md"), *REPOSITORY.glob("config/*.md")]:
        for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), (page, target)
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M) if anchor else []
            assert not anchor or anchor in [
                re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
            ], (page, anchor)
