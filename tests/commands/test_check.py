from radlock.commands.check import check
from radlock.registration.ledger import ledger_paths
from tests.support import micro


def test_check_lists_needs_the_cohort_and_hopeless_hypotheses_without_any_model_output(project):
    plan = micro.install(project, lock=False)
    for name in "ab":
        (project.folder() / f"{name}.csv").unlink()
    plan["models"]["a"]["file"] = {"url": "https://example.org/a.csv", "bytes": 2_500_000_000}
    plan["models"]["b"]["file"] = {"name": "b.csv", "access": "Sign the vendor's agreement."}
    plan["groups"]["age"] = {"edges": [21]}
    plan["analyses"]["main"]["groups"] = ["sex", "age"]
    gap = {"analysis": "main", "test": "equivalence", "margin": 0.005}
    plan["hypotheses"]["H2"] = gap | {"contrast": {"model": "a", "group": "sex=F", "vs_group": "sex=M"}}
    plan["hypotheses"]["H3"] = gap | {"contrast": {"model": "a", "group": "age<=21", "vs_group": "age>21"}}
    project.write(plan)
    text = "\n".join(check("study", [], None))
    for words in (
        "It is not locked",
        "To download: 2.5 GB. To supply by hand: 1.",
        "b.csv: MISSING",
        "Sign the vendor's agreement.",
        f"{len(micro.cohort())} items of 150 patients",
        "age<=21                   0 of 3",
        "too wide to fit inside its margins\n  H3: can get no verdict",
    ):
        assert words in text, text
    assert not any(path.exists() for path in ledger_paths())
