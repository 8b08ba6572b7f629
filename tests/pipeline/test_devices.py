"""The choice of device, and the sharing out of GPUs and cores, with a fake nvidia-smi."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from PIL import Image

from radlock.core.config import Config, parse_config
from radlock.core.errors import RadlockError
from radlock.core.machine import usable_cores
from radlock.pipeline import allowance, cuda, devices
from radlock.pipeline.environments import OWN_ENVIRONMENTS
from radlock.pipeline.run import Run
from tests.support import micro
from tests.support.project import REPOSITORY

# Stands for a model job. It claims a GPU as the real one does, then waits until its peers have too.
PROBE = """
import json, os, sys, time
from pathlib import Path
import radlock.pipeline.run_job

def execute(job):
    mine = Path(f"running-{job.name}")
    mine.touch()
    deadline = time.monotonic() + 60
    while len(list(Path().glob("running-*"))) + len(list(Path().glob("seen-*"))) < int(os.environ["PEERS"]):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    time.sleep(0.3)
    seen = {"gpu": os.environ.get("CUDA_VISIBLE_DEVICES"), "device": job.config.device, "threads": job.threads}
    Path(f"seen-{job.name}").write_text(json.dumps(seen | {"together": len(list(Path().glob("running-*")))}))
    mine.unlink()
    (job.folder / "receipt.json").write_text(json.dumps({"files": {}, "published": {}, "cached": []}))
    (job.folder / "done").touch()

radlock.pipeline.run_job.execute = execute
sys.exit(radlock.pipeline.run_job.main())
"""
SNAKEFILE = """
from radlock.pipeline.workflow import Pipeline
pipeline = Pipeline(workflow, config)
include: "{rules}/common.smk"
JOB = JOB.replace('-S "$RADLOCK_LIBRARY/radlock/pipeline/start_job.py"', "probe.py")
upstream = lambda stage: []
include: "{rules}/embed.smk"
rule shards:
    input: every("embed")
"""
HOLDER = """
import os, sys
from radlock.pipeline.devices import own_gpu
with own_gpu(print):
    print(os.environ["CUDA_VISIBLE_DEVICES"])
    sys.stdin.read()
"""


@pytest.fixture
def gpus(tmp_path, monkeypatch):
    """Call it with the number of GPUs. The installed torch then passes for a CUDA build, unless told not to."""
    fakes = tmp_path / "fakes"
    (fakes / "torch").mkdir(parents=True)
    (fakes / "torch/__init__.py").touch()
    monkeypatch.setenv("PATH", f"{fakes}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PYTHONPATH", f"{fakes}{os.pathsep}{REPOSITORY / 'workflow'}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.delenv("CUDA_DEVICE_ORDER", raising=False)
    monkeypatch.setattr(devices.platform, "machine", lambda: "x86_64")
    monkeypatch.setattr(devices.platform, "system", lambda: "Linux")

    def install(count, cuda="12.8", torch="2.10.0+cu128", driver="580.65.06", cards=("A100, 8.0",) * 4):
        described = [card.replace(",", f", {driver},") for card in cards[:count]]
        lines = [f"echo 'GPU-{letter * 4}, {card}'" for letter, card in zip("abcd", described, strict=False)]
        lines = lines or ["echo No devices were found", "exit 6"]
        if driver < "510":
            lines = ['case "$1" in *compute_cap*) exit 2;; esac', *(line.rpartition(",")[0] + "'" for line in lines)]
        (fakes / "nvidia-smi").write_text("\n".join(["#!/bin/sh", *lines]))
        (fakes / "nvidia-smi").chmod(0o755)
        (fakes / "torch/version.py").write_text(f"__version__ = {torch!r}\ncuda: Optional[str] = {cuda!r}\nhip = '6'\n")

    return install


@pytest.fixture
def study(project):
    """A plan with an encoder whose weights are never loaded."""
    labels, folder = micro.cohort(patients=5), project.folder()
    labels.to_csv(folder / "labels.csv", index=False)
    for name in ("images", "clip"):
        (folder / name).mkdir()
    for shade, name in enumerate(labels["id"]):
        Image.new("L", (8, 8), shade).save(folder / "images" / name, "PNG")
    (folder / "clip/config.json").write_text("{}")
    plan = micro.plan(models=["clip"], prompts=["T1"]) | {"hypotheses": {}}
    plan["datasets"]["site"]["images"] = "images"
    plan["models"] = {"clip": {"kind": "transformers", "weights": "clip"}}
    plan["prompts"] = {"T1": {"positive": "{finding}", "negative": "no {finding}"}}
    project.write(plan)
    Path("probe.py").write_text(PROBE)
    Path("probe.smk").write_text(SNAKEFILE.format(rules=REPOSITORY / "workflow/rules"))
    return plan


def probe(project, monkeypatch, peers, *arguments, **config):
    monkeypatch.setenv("PEERS", str(peers))
    for path in Path().glob("seen-*"):
        path.unlink()
    done = project.snakemake("shards", *arguments, snakefile="probe.smk", **config)
    return done.output, {path.name[-1]: json.loads(path.read_text()) for path in Path().glob("seen-*")}


@pytest.mark.parametrize(
    ("variable", "expected"),
    [
        (None, ("GPU-aaaa", "GPU-bbbb", "GPU-cccc")),
        ("2, 0", ("2", "0")),
        ("1,3,0", ("1",)),
        ("GPU-b,GPU-", ("GPU-b",)),
        ("MIG-x,MIG-y", ("MIG-x", "MIG-y")),
        ("", ()),
        ("-1", ()),
    ],
)
def test_cuda_visible_devices_is_respected(gpus, monkeypatch, variable, expected):
    gpus(3)
    if variable is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", variable)
    assert tuple(cuda.visible_gpus()) == expected


def test_the_device_follows_the_probe_the_config_and_the_installed_torch(gpus, monkeypatch, tmp_path):
    def chosen(with_conda=True, **config):
        return devices.select_device(Config(**config), with_conda).name

    gpus(0)
    assert (chosen(), chosen(cluster=True, device="cuda")) == ("cpu", "cuda")
    with pytest.raises(RadlockError, match="nvidia-smi shows no GPU"):
        chosen(device="cuda")
    with pytest.raises(RadlockError, match="Give cuda or cpu"):
        chosen(cluster=True)
    gpus(1, cuda=None)
    monkeypatch.delitem(sys.modules, "torch", raising=False)
    monkeypatch.syspath_prepend(tmp_path / "fakes")
    assert (chosen(), chosen(device="cpu"), chosen(with_conda=False)) == ("cuda", "cpu", "cpu")
    with pytest.raises(RadlockError, match="torch installed here has no CUDA"):
        chosen(with_conda=False, device="cuda")


P100, V100, T4, RTX_5090 = "Tesla P100, 6.0", "Tesla V100, 7.0", "Tesla T4, 7.5", "RTX 5090, 12.0"


@pytest.mark.parametrize(
    ("driver", "card", "expected"),
    [
        ("580.65.06", T4, "cuda"),
        ("590.44.01", RTX_5090, "cuda"),
        ("570.86.15", RTX_5090, "cuda12"),
        ("535.104.05", T4, "cuda12"),
        ("580.65.06", V100, "cuda12"),
        ("580.65.06", P100, "the Tesla P100 has compute capability 6.0, and torch 2.10.0 for CUDA 12.8 needs 7.0"),
        ("470.82.01", T4, "the NVIDIA driver is 470, and torch 2.10.0 for CUDA 12.8 needs 525"),
    ],
)
def test_the_build_of_torch_follows_the_driver_and_the_card(gpus, driver, card, expected):
    gpus(1, driver=driver, cards=[card])
    device = devices.select_device(Config(), with_conda=True)
    if expected.startswith("cuda"):
        assert (device.name, device.variant) == ("cuda", expected)
    else:
        assert (device.name, device.variant) == ("cpu", "") and expected in device.description
        with pytest.raises(RadlockError, match=expected):
            devices.select_device(Config(device="cuda"), with_conda=True)


def test_of_different_cards_as_many_are_used_as_one_build_can(gpus, monkeypatch):
    gpus(3, cards=[P100, V100, T4])
    device = devices.select_device(Config(), True)
    assert (device.variant, device.gpus) == ("cuda12", ("GPU-bbbb", "GPU-cccc")) and "P100" in device.description
    assert devices.select_device(Config(cuda_version=13), True).gpus == ("GPU-cccc",)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2")
    assert "name them by UUID" in devices.select_device(Config(), True).description
    monkeypatch.setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID")
    assert devices.select_device(Config(), True)[2:] == (("2",), "cuda")


@pytest.mark.parametrize(
    ("torch", "release", "card", "expected"),
    [
        ("2.14.1+cu130", "13.0", V100, "cpu"),
        ("2.11.0+cu128", "12.8", V100, "cpu"),
        ("2.13.0+cu126", "12.6", P100, "cuda"),
        ("2.13.0+cu126", "12.6", RTX_5090, "cpu"),
    ],
)
def test_without_conda_the_installed_build_must_fit(gpus, monkeypatch, tmp_path, torch, release, card, expected):
    gpus(1, cuda=release, torch=torch, cards=[card])
    monkeypatch.delitem(sys.modules, "torch", raising=False)
    monkeypatch.syspath_prepend(tmp_path / "fakes")
    assert devices.select_device(Config(), with_conda=False).name == expected


def test_cuda_on_a_card_that_no_build_fits_stops_before_any_job(project, study, gpus):
    gpus(1, cards=[P100])
    output = project.snakemake("embed", device="cuda", fails=True).output
    assert "cuda was asked for" in output and "Traceback" not in output and not Path("results").exists()


def test_each_gpu_gets_one_job_and_only_lost_shards_run_again(project, study, gpus, monkeypatch):
    gpus(3)
    for stage in ("fetch", "cohort"):
        project.run(until=stage, shards=3)
    output, seen = probe(project, monkeypatch, 3)
    assert output.count("radlock: models run on 3 NVIDIA GPUs") == 1
    assert sorted(job["gpu"] for job in seen.values()) == ["GPU-aaaa", "GPU-bbbb", "GPU-cccc"]
    assert {job["device"] for job in seen.values()} == {"cuda"}

    for shard in "02":
        shutil.rmtree(project.job_folder("embed", f"clip.site.{shard}", shards=3))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2")
    output, seen = probe(project, monkeypatch, 1, shards=3)
    assert {shard: (job["gpu"], job["together"]) for shard, job in seen.items()} == {"0": ("2", 1), "2": ("2", 1)}
    assert "waiting for a GPU" not in output


@pytest.mark.parametrize("cores", [1, 64])
def test_cpu_jobs_stay_within_the_real_cores(project, study, gpus, monkeypatch, cores):
    gpus(0)
    output, seen = probe(project, monkeypatch, 1, "--cores", str(cores), shards=2)
    assert "models run on the CPU" in output
    assert [(job["threads"], job["together"]) for job in seen.values()] == [(min(cores, usable_cores()), 1)] * 2


def test_a_job_waits_for_a_busy_gpu_and_a_killed_job_frees_it(project, gpus, monkeypatch):
    monkeypatch.setenv(devices.GPUS_VARIABLE, "0 1")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    holders = []
    try:
        for expected in ("0", "1", "waiting"):
            holders.append(subprocess.Popen([sys.executable, "-uc", HOLDER], **pipes))
            assert holders[-1].stdout.readline().split()[0] == expected
        holders[1].kill()
        assert holders[2].communicate(timeout=60)[0] == "1\n"
    finally:
        for holder in holders:
            holder.kill()
            holder.wait()


def test_a_cluster_gives_gpus_and_the_cuda_environment_to_model_jobs_only(project, study, gpus):
    gpus(0)
    Path("config").mkdir()
    Path("config/config.yaml").write_text("study: study\nexploratory: true\ndevice: cpu\n")
    site = REPOSITORY / "config/profiles/slurm/radlock.yaml"
    Path("show.smk").write_text(
        f'include: "{REPOSITORY / "workflow/Snakefile"}"\n'
        'chosen = rules.embed_images.rule.conda_env(pipeline.nodes("embed")[0])\n'
        'print("ENVIRONMENT", chosen, "real_cores" in workflow.global_resources)\n'
    )
    output = project.snakemake("all", "--dry-run", "--configfile", str(site), snakefile="show.smk").output
    jobs = re.findall(r"rule (\w+):\n((?:    .*\n)+)", output)
    assert [rule for rule, text in jobs if "gres=gpu:1" in text] == ["embed_images"] * 4
    assert "gpu=" not in output
    assert all("threads: 8" in text for rule, text in jobs if rule == "embed_images")
    assert re.search(r"ENVIRONMENT .*envs/models-cuda12.yaml False", output)


def test_requests_grow_with_the_weights_the_images_and_the_attempt(project, study):
    def asked(size, attempt=1, on_gpu=False):
        study["models"]["clip"]["weights"] = {"hub": "a/b", "revision": "0" * 40, "bytes": size}
        project.write(study)
        run = Run(parse_config({"study": "study"}))
        (node,) = run.nodes("embed")
        given = node, run.study, run.config.store, attempt
        return allowance.memory_mb(*given), allowance.minutes(*given, 8, on_gpu)

    small, large = asked(10**8), asked(10**10)
    assert large[0] > 2 * 10**4 > small[0] and large[1] > small[1]
    assert asked(10**8, attempt=2) == (2 * small[0], 2 * small[1])
    project.run(until="media")
    (project.job_folder("media", "site.0") / "media.parquet").write_bytes(bytes(32 * 10**5))
    assert asked(10**9)[1] > asked(10**9, on_gpu=True)[1] > 5 * small[1]


def test_weights_of_unstated_size_are_measured_once_they_are_fetched(project, study):
    study["models"]["clip"]["weights"] = {"hub": "a/b", "revision": "0" * 40}
    project.write(study)
    run = Run(parse_config({"study": "study"}))
    with Path("model.safetensors").open("wb") as sparse:
        sparse.truncate(12_600_000_000)
    fetch = project.job_folder("fetch", "model.clip")
    fetch.mkdir(parents=True, exist_ok=True)
    (fetch / "sources.json").write_text(json.dumps({"weights": {"location": "model.safetensors"}}))
    assert allowance.memory_mb(run.nodes("embed")[0], run.study, run.config.store, 1) == 6000 + 2 * 12_600


def test_the_shipped_config_holds_and_explains_every_default():
    values = yaml.safe_load((REPOSITORY / "config/config.yaml").read_text())
    assert values.keys() == Config.model_fields.keys() and parse_config(values) == Config()
    explained = re.findall(r"^\| `(\w+)` \|", (REPOSITORY / "config/README.md").read_text(), re.MULTILINE)
    assert explained == list(values)


@pytest.mark.parametrize("name", ["models", *OWN_ENVIRONMENTS])
def test_each_cuda_environment_pins_its_build_and_otherwise_what_the_cpu_one_does(gpus, name):
    def pins(file):
        found = re.findall(r"- ([\w-]+?)(?:-base)?=+(\S+)", (REPOSITORY / f"envs/{file}.yaml").read_text())
        return {package.replace("_", "-"): pin for package, pin in found}

    def of_any_device(file):
        return {key: pin for key, pin in pins(file).items() if not key.startswith(("torch", "pytorch", "onnxruntime"))}

    for build in cuda.pinned_builds():
        own = pins(file := f"{name}-{build.variant}")
        assert own["torch"] == build.torch.partition("+")[0]
        assert of_any_device(file) == of_any_device(name) and "transformers" in own
        if "onnxruntime" in pins(name):
            # Its default wheel changed from CUDA 12 to 13 with 1.27.
            assert (own["onnxruntime-gpu"] >= "1.27") == (build.cuda[0] == 13)
