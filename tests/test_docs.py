import json
import re
import subprocess
import sys
from copy import deepcopy

import yaml
from jsonschema import Draft202012Validator

import radlock
from radlock import __version__, plugin
from radlock.commands.verify import verify
from radlock.core.config import Config
from radlock.pipeline.devices import GPU_STAGES
from radlock.plan.study import parse_plan
from radlock.plan.yaml_text import read_document
from tests.support import micro
from tests.support.project import REPOSITORY


def made_by(script, function):
    """In a process of its own, since the script must be the first to import the specs."""
    code = "import json, runpy, sys; print(json.dumps(runpy.run_path(sys.argv[1])[sys.argv[2]]()))"
    return json.loads(subprocess.check_output([sys.executable, "-c", code, REPOSITORY / script, function]))


def test_the_plan_reference_is_the_schemas():
    generated = made_by("docs/make_reference.py", "reference")
    assert (REPOSITORY / "docs/plan-reference.md").read_text() == generated


def validator(name):
    schema = yaml.safe_load((REPOSITORY / f"workflow/schemas/{name}.schema.yaml").read_text())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def test_the_json_schemas_are_current():
    for name, text in made_by("docs/make_schemas.py", "schemas").items():
        assert (REPOSITORY / "workflow/schemas" / name).read_text() == text, "Run: python docs/make_schemas.py"


def test_the_json_schemas_accept_what_radlock_does_and_catch_slips():
    plans, configs = validator("plan"), validator("config")
    for path in REPOSITORY.glob("preregistration/*/plan.yaml"):
        # Editors read YAML 1.2, in which 1e-9 is a number.
        plans.validate(yaml.safe_load(re.sub(r"(?<=: \d)e-", ".0e-", path.read_text())))
        plans.validate(parse_plan(read_document(path).value).canonical())
    plans.validate(plan := micro.plan())
    for section, name, slip in [
        ("datasets", "site", {"tabel": "a.csv"}),
        ("models", "a", {"probabilities": "perhaps"}),
        ("hypotheses", "H1", {"test": "superior"}),
    ]:
        wrong = deepcopy(plan)
        wrong[section][name] |= slip
        assert not plans.is_valid(wrong), slip
    configs.validate(defaults := yaml.safe_load((REPOSITORY / "config/config.yaml").read_text()))
    assert defaults == {key: each["default"] for key, each in configs.schema["properties"].items()}
    assert configs.is_valid({"mirror": "a folder"})
    assert not configs.is_valid({"seed": 1}) and not configs.is_valid({"device": "gpu"})


def test_the_citation_has_this_version():
    assert yaml.safe_load((REPOSITORY / "CITATION.cff").read_text())["version"] == __version__


def test_the_example_plan_runs_and_verifies(project):
    micro.install(project, "vendor", lock=False)
    example = re.search(r"```yaml\n(.*?)```", (REPOSITORY / "docs/plan.md").read_text(), re.S)[1]
    (project.folder("vendor") / "plan.yaml").write_text(example)
    project.run("vendor", rehearse=True)
    project.lock(study="vendor")
    project.run("vendor", until="report")
    assert project.verdicts("vendor").verdict[0] == "supported" and verify("vendor").problems == []


def test_the_pages_name_every_key_public_name_and_rule():
    def page(name):
        return (REPOSITORY / name).read_text()

    assert set(re.findall(r"(?m)^\| `(\w+)` \|", page("config/README.md"))) == set(Config.model_fields)
    assert set(re.findall(r"(?m)^\| `radlock\.(\w+)` \|", page("docs/api.md"))) == {*radlock.__all__, "plugin"}
    assert set(plugin.__all__) <= set(re.findall(r"`(\w+)", page("docs/plugins.md")))

    rules = "".join(map(page, REPOSITORY.glob("workflow/rules/*.smk")))
    stages = dict(re.findall(r'rule (\w+):.*?upstream\w*\("(\w+)"\)', rules, re.S))
    drawing = re.search(r"flowchart LR\n(.*?)```", page("docs/architecture.md"), re.S)[1]
    assert set(re.findall(r"\w+", re.sub(r"-- \w+ -->", "", drawing))) == set(stages)
    on_gpu = re.search(r"These rules take a GPU:(.*?)\.", page("docs/cluster.md"), re.S)[1]
    assert {stages[rule] for rule in re.findall(r"`(\w+)`", on_gpu)} == GPU_STAGES


def test_links_lead_somewhere():
    for page in [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md"), *REPOSITORY.glob("config/*.md")]:
        for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), (page, target)
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M) if anchor else []
            assert not anchor or anchor in [
                re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
            ], (page, anchor)
