import io
import json
import shutil
import subprocess
import zipfile
from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import roc_auc_score

from radlock.analysis.evaluate import evaluate
from radlock.analysis.inputs import Inputs
from radlock.analysis.rows import RowMaker
from radlock.commands.bundle import archive
from radlock.commands.bundle.archive import open_bundle, read_estimates
from radlock.commands.bundle.privacy import require_no_patients
from radlock.commands.bundle.rows import read_rows, write_rows
from radlock.commands.bundle.verify import plan_text, verify_bundle
from radlock.commands.export import export
from radlock.core.errors import RadlockError
from radlock.core.hashing import file_hash
from radlock.core.parquet import read_table, write_table
from radlock.models.scores import Scores
from radlock.plan import kinds
from radlock.plan.study import parse_plan
from radlock.registration.withholding import record_hash
from tests.support import micro
from tests.support.project import REPOSITORY, Project, pick

VALIDATOR = REPOSITORY / ".envs/crate/bin"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """An amended study of files in a telling folder, with a group of three patients, and both of its bundles."""
    root = tmp_path_factory.mktemp("export")
    folder = root / "ward of Dr Quill"
    folder.mkdir()
    labels = micro.cohort(prefix="ACC")
    labels["age"] += labels["patient"] / 1000
    labels.loc[labels["patient"] <= 3, "view"] = "LL"
    labels["patient"] = "MRN" + (labels["patient"] * 7919).astype(str)
    labels.to_csv(folder / "labels.csv", index=False)
    for seed, name in enumerate(("a", "b", "Jane Roe")):
        micro.predictions(labels, 1 + seed, seed).to_csv(folder / f"{name}.csv", index=False)
    plan = micro.plan(groups=["age", "view"], findings=["Edema", "Mass"]) | {"report": {"minimum_cell": 5}}
    plan["groups"]["view"] = {}
    plan["datasets"]["site"]["table"] = str(folder / "labels.csv")
    plan["models"]["a"]["file"], plan["models"]["b"]["file"] = str(folder / "a.csv"), str(folder / "Jane Roe.csv")
    with chdir(root), pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(root / "state"))
        project = Project(root)
        project.lock(plan)
        shutil.copy(folder / "Jane Roe.csv", folder / "b.csv")
        plan["models"]["b"]["file"] = str(folder / "b.csv")
        plan["hypotheses"]["H1"] |= {"test": "non_inferiority", "margin": 0.05}
        project.amend(plan)
        project.run(until="report")
        export("study", root / "plain.zip")
        said = export("study", root / "rows.zip", with_scores=True)
    return SimpleNamespace(project=project, labels=labels, plain=root / "plain.zip", rows=root / "rows.zip", said=said)


def contents(path):
    """Every name and byte, with the compressed tables written out too."""
    with zipfile.ZipFile(path) as bundle:
        files = {name: bundle.read(name) for name in bundle.namelist()}
    tables = [pd.read_parquet(io.BytesIO(data)).to_csv().encode() for name, data in files.items() if ".parquet" in name]
    return b"\n".join([*map(str.encode, files), *files.values(), *tables])


def forged(source, edit):
    """A copy that `edit` has changed, with every hash in the provenance and the manifest mended to match."""
    with open_bundle(source) as bundle:
        folder = bundle.folder
        edit(folder)
        provenance = (folder / "results/provenance.json").read_text()
        for name, before in bundle.manifest.files.items():
            provenance = provenance.replace(before, file_hash(folder / name))
        (folder / "results/provenance.json").write_text(provenance)
        hashes = {name: file_hash(folder / name) for name in bundle.manifest.files}
        (folder / "bundle.json").write_text(json.dumps(bundle.manifest.model_dump() | {"files": hashes}))
        archive.pack(folder, Path("forged.zip"))
    return Path("forged.zip")


def in_text(name, old, new):
    def edit(folder):
        text = (folder / name).read_text()
        assert old in text
        (folder / name).write_text(text.replace(old, new))

    return edit


def in_table(name, kind, change):
    return lambda folder: write_table(folder / name, change(read_table(folder / name, kind)), kind)


def test_a_bundle_verifies_with_no_project_and_says_what_it_could_not_check(study, tmp_path):
    done = Project(tmp_path).radlock("verify", study.plain)
    lock = json.loads((study.project.folder() / "lock.json").read_text())
    assert done.returncode == 0 and f"Verified: that the lock has the hash {lock['sha256']}" in done.stdout
    assert "Verified: the text of the tables and the report" in done.stdout
    assert "Not checked: the numbers themselves" in done.stdout
    assert list(tmp_path.iterdir()) == []
    pd.testing.assert_frame_equal(read_estimates(study.plain), study.project.estimates())


def test_neither_bundle_holds_an_id_or_a_path_and_only_rows_show_a_small_group(study):
    secrets = [
        "Quill",
        "Jane Roe",
        "labels.csv",
        str(study.project.root),
        *study.labels["id"],
        *study.labels["patient"],
    ]
    assert b"Jane Roe" in (study.project.folder() / "amendments/001.json").read_bytes()
    for path in (study.plain, study.rows):
        held = contents(path)
        assert [secret for secret in set(secrets) if secret.encode() in held] == []
    with open_bundle(study.plain) as bundle:
        assert not (bundle.folder / "rows").exists()
        tables = [table for path in bundle.folder.rglob("*.parquet") if "n_units" in (table := pd.read_parquet(path))]
        assert len(tables) >= 4 and not any(table["n_units"].between(1, 4).any() for table in tables)
        assert pd.isna(pick(bundle.table("estimates"), model="a", group="view=LL", finding="Mass")["estimate"])


def test_with_scores_every_estimate_and_earlier_verdict_is_computed_again(study):
    findings, estimates = verify_bundle(study.rows), study.project.estimates()
    assert findings.problems == [] and "ROWS ABOUT PATIENTS" in study.said
    assert f"{len(estimates)} estimates and 2 verdicts, computed again from the labels and scores" in findings.checked
    with open_bundle(study.rows) as bundle:
        inputs = read_rows(bundle.folder / "rows", bundle.manifest.scored, 1)
    records = inputs.cohorts["site"]
    auroc = roc_auc_score(records.labels["Mass"].astype(int), inputs.scores["a", "site"][""].score["Mass"])
    assert auroc == pytest.approx(pick(estimates, model="a", finding="Mass")["estimate"])
    # No analysis uses sex, and age only in three bands.
    assert set(records.items) == {"id", "unit", "split", "age", "view"} and records.items["age"].nunique() == 3


@pytest.mark.parametrize("stray", ["", "x"], ids=["numbers", "text in the held-out split"])
def test_serial_numbers_keep_the_draws(stray, tmp_path):
    labels = micro.cohort(60)
    labels["patient"] = labels["patient"].astype(str) + labels["part"].map({"test": "", "tune": stray})
    plan = micro.plan(models=["a"], metrics=["sensitivity"], threshold={"rule": "youden", "redraw": True})
    plan["datasets"]["site"] |= {"split": "test", "held_out": "tune"}
    plan = parse_plan(plan | {"hypotheses": {}})
    frame = micro.predictions(labels, 1, 0).set_index("id")
    inputs = Inputs({"site": micro.records(labels)}, {("a", "site"): {"": Scores(frame, frame)}})
    again = read_rows(tmp_path, write_rows(tmp_path, inputs, [plan]), 1)
    pd.testing.assert_frame_equal(*(evaluate(RowMaker(plan, each)).estimates for each in (inputs, again)))


FORGERIES = {
    "is not what the bundle's rows give": in_table(
        "rows/site/labels.parquet", "labels", lambda table: table.assign(Mass=table["Mass"].shift(1, fill_value=0))
    ),
    "H1 has a better status": in_table("results/verdicts.parquet", "verdicts", lambda t: t.assign(status="registered")),
    "lacks comparison": in_table("results/estimates.parquet", "estimates", lambda t: t[t["model"] != "a"]),
    "estimates.csv: does not hold": in_text("results/estimates.csv", ",0.7", ",0.9"),
    "report.html: is not what": in_text("results/report.html", "Supported<", "Contradicted<"),
    "lock.json: was edited": in_text("registration/lock.json", '"seed": 7', '"seed": 8'),
    "plan.yaml: is not the plan": in_text("registration/plan.yaml", "seed: 7", "seed: 8"),
    "is not the picture": lambda folder: (folder / "results/figures/main_findings.png").write_bytes(b"another"),
}


@pytest.mark.parametrize("problem", FORGERIES)
def test_an_edit_is_caught_even_if_every_hash_is_mended(study, problem):
    path = forged(study.rows if "rows" in problem else study.plain, FORGERIES[problem])
    assert any(problem in found for found in verify_bundle(path).problems)


@pytest.mark.parametrize(
    ("folders", "change", "problem"),
    [
        (["results"], {"se": 0.5}, "is not what the run computed"),
        (["results", "summaries"], {"verdict": "contradicted"}, "H1 does not follow from its limits"),
        (["results", "summaries"], {"low": 0.001}, "does not agree with the estimates"),
    ],
)
def test_an_edit_is_caught_whichever_release_wrote_the_bundle(study, folders, change, problem):
    def of_another_release(folder, edited=()):
        source = json.loads((folder / "results/provenance.json").read_text())["code"]["radlock"]
        in_text("results/provenance.json", source, "0" * len(source))(folder)
        for name in edited:
            # At the estimates' level, the limits must be theirs.
            in_table(f"{name}/verdicts.parquet", "verdicts", lambda table: table.assign(level=0.95, **change))(folder)

    assert verify_bundle(forged(study.plain, of_another_release)).problems == []
    path = forged(study.plain, lambda folder: of_another_release(folder, folders))
    assert any(problem in found for found in verify_bundle(path).problems)


def test_a_plug_in_that_a_bundles_plan_names_is_not_loaded(study, monkeypatch):
    def name_a_plug_in(folder):
        path = folder / "registration/amendment-001.json"
        record = json.loads(path.read_text())
        record["plan"]["models"]["a"]["kind"] = "linear"
        path.write_text(json.dumps(record | {"sha256": record_hash(record)}))
        in_text("results/provenance.json", record["sha256"], record_hash(record))(folder)
        (folder / "registration/plan.yaml").write_text(plan_text(record["plan"]))

    monkeypatch.setattr(kinds, "entry_points", lambda group: pytest.fail("Plug-ins were looked for."))
    findings = verify_bundle(forged(study.plain, name_a_plug_in))
    assert findings.problems == [] and any("'linear' is not built in" in line for line in findings.unchecked)


def test_a_malformed_or_oversized_bundle_is_refused(study, tmp_path, monkeypatch):
    def with_member(name, data=b"", method=zipfile.ZIP_STORED):
        with zipfile.ZipFile(shutil.copy(study.plain, "odd.zip"), "a") as bundle:
            bundle.writestr(name, data, method)
        return Path("odd.zip")

    for name in ("../outside", str(tmp_path / "outside"), "results/../../outside", "a\\b", "line\nbreak"):
        with pytest.raises(RadlockError, match="whose name no bundle has"):
            verify_bundle(with_member(name))
    with pytest.raises(RadlockError, match="extra: was added after the export"):
        verify_bundle(with_member("extra"))
    with pytest.raises(RadlockError, match="another method than deflate"):
        verify_bundle(with_member("extra", b"0", zipfile.ZIP_BZIP2))
    Path("cut.zip").write_bytes(study.plain.read_bytes()[:5000])
    with pytest.raises(RadlockError, match="cannot be unpacked"):
        verify_bundle(Path("cut.zip"))
    monkeypatch.setattr(archive, "MAX_BYTES", 2**23)
    with pytest.raises(RadlockError, match="unpacks to more than"):
        verify_bundle(with_member("extra", bytes(2**23), zipfile.ZIP_DEFLATED))
    repeated = pa.table({"note": ["a" * 2**14] * 2**10})
    with pytest.raises(RadlockError, match="text exceeds the limit"):
        verify_bundle(forged(study.plain, lambda folder: pq.write_table(repeated, folder / "results/verdicts.parquet")))
    assert not (tmp_path / "outside").exists()


def test_a_registration_that_names_a_patient_is_refused():
    items = micro.records(micro.cohort()).items
    items["mrn"] = items["unit"]

    def chain(reason=None, **settings):
        plan = micro.plan()
        plan["datasets"]["site"] |= {"attributes": ["sex", "age", "view", "mrn"], **settings}
        return [SimpleNamespace(number=1, reason=reason, plan=plan, parsed=parse_plan(plan))]

    require_no_patients(chain("12 of 100 patients withdrew.", exclude={"age": ["20"]}), {"site": items})
    for records, named in ((chain("Image i00012 was of a hand."), "i00012"), (chain(exclude={"mrn": ["12"]}), "12")):
        with pytest.raises(RadlockError, match=f"names patients or their files: {named}"):
            require_no_patients(records, {"site": items})


def names_a_patient(units, reason=None, exclude=None, **columns):
    """For a table of 300 patients, from which the first has gone."""
    items = pd.DataFrame({"id": [f"x{number}" for number in range(300)], "unit": units, **columns})[1:]
    plan = micro.plan()
    plan["datasets"]["site"] |= {"attributes": ["sex", "age", *columns], "exclude": exclude or {}}
    try:
        require_no_patients(
            [SimpleNamespace(number=1, reason=reason, plan=plan, parsed=parse_plan(plan))], {"site": items}
        )
    except RadlockError:
        return True
    return False


SERIAL = [str(4400007 + number) for number in range(300)]
SCATTERED = [str(10_000_019 + 299_993 * number) for number in range(300)]
LETTERED = [f"MRN{7919 * number}" for number in range(1, 301)]


@pytest.mark.parametrize(
    ("units", "reason", "expected"),
    [
        (SERIAL, "Patient 4400007 withdrew consent.", True),
        (SERIAL, "Removed 4400007, who withdrew.", True),
        (SCATTERED, "Patient no. 10000019 withdrew.", True),
        (LETTERED, "MRN7919 withdrew.", True),
        (SERIAL, "Of 4400000 images, as in Zenodo record 7654321 and NCT04400007.", False),
        (SCATTERED, "Exported on 20240115, as in PubMed ID 31234567.", False),
        ([f"A{number:05}" for number in range(300)], "Run on an A100, with images 224x224.", False),
    ],
)
def test_a_patient_who_has_left_the_table_is_known_by_the_form_of_the_id(units, reason, expected):
    assert names_a_patient(units, reason) == expected


@pytest.mark.parametrize(
    ("values", "excluded", "expected"),
    [
        (LETTERED, "MRN7919", True),
        ([*range(1, 281), *[None] * 20], "1", True),
        ([*LETTERED[:280], *["unknown"] * 20], "unknown", False),
        (pd.date_range("2020-01-01", periods=300).astype("str"), "2020-01-01", False),
        ([60 + number / 7 for number in range(300)], "0", False),
        ([f"scanner{number % 30}" for number in range(300)], "scanner3", False),
    ],
)
def test_a_condition_on_a_second_column_of_ids_names_patients(values, excluded, expected):
    assert names_a_patient(SERIAL, exclude={"other": [excluded]}, other=values) == expected


@pytest.mark.skipif(not VALIDATOR.exists(), reason="needs the validator: make .envs/crate/ready")
def test_a_bundle_is_a_workflow_run_crate(study, tmp_path):
    subprocess.run([VALIDATOR / "python", REPOSITORY / "tests/support/crate_context.py", "cache"], check=True)
    options = "-y validate --offline --cache-path cache -p workflow-run-crate -f json -o report.json"
    with open_bundle(study.rows) as bundle:
        done = subprocess.run([VALIDATOR / "rocrate-validator", *options.split(), bundle.folder], capture_output=True)
    report = json.loads(Path("report.json").read_text())
    assert done.returncode == 0 and report["passed"], report["issues"]
    counts = report["statistics"]
    assert report["skipped_checks"] == 0 and counts["total_passed_checks"] == counts["total_checks"] > 50
