"""Jobs that start as forks of a server, with a stand-in for the job that says where it ran."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from radlock.core.config import ENVIRONMENT_VARIABLE, Config
from radlock.pipeline import start_job
from radlock.pipeline.job_server import _is_alive
from radlock.pipeline.preloads import offer_servers, open_servers
from radlock.pipeline.run import Run
from radlock.pipeline.start_job import JOBS, SERVERS_VARIABLE
from tests.support.project import REPOSITORY

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
PROBE = """
import json, os, time
import numpy, threadpoolctl
IMPORTED_BY, RUNS = os.getpid(), []

def run(job):
    RUNS.append(job.name)
    pools = {pool["num_threads"] for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas"}
    seen = {"server": IMPORTED_BY, "job": os.getpid(), "runs": RUNS, "word": os.environ["WORD"], "threads": max(pools)}
    print(json.dumps(seen), flush=True)
    time.sleep(job.order["seconds"])
"""


@pytest.fixture
def start(tmp_path):
    """Call it with a job's name. The run lists the jobs a, b and slow, and lasts until its folder is deleted."""
    (tmp_path / "probe.py").write_text(PROBE)
    with tempfile.TemporaryDirectory() as folder:
        listed = {"environment": "stats", "preloads": ["no_such_module", "probe"]}
        jobs = {str(tmp_path / name / "log.txt"): listed for name in ("a", "b", "slow")}
        (Path(folder) / JOBS).write_text(json.dumps({"process": os.getpid(), "jobs": jobs}))

        def start(name, threads=1):
            order = {"stage": "score", "name": name, "module": "probe", "code": "", "inputs": {}}
            (tmp_path / name).mkdir(exist_ok=True)
            (tmp_path / name / "order.json").write_text(
                json.dumps(order | {"order": {"seconds": 60 * (name == "slow")}})
            )
            variables = {f"{library}_NUM_THREADS": str(threads) for library in ("OMP", "MKL", "OPENBLAS")}
            variables |= {"PYTHONPATH": f"{tmp_path}:{REPOSITORY / 'workflow'}", "WORD": name}
            variables |= {SERVERS_VARIABLE: folder, ENVIRONMENT_VARIABLE: Config().model_dump_json()}
            command = [sys.executable, "-P", "-S", start_job.__file__, tmp_path / name / "log.txt", str(threads)]
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            process = subprocess.Popen(command, env=os.environ | variables, text=True, **pipes)
            return process, json.loads(process.stdout.readline())

        start.folder = Path(folder)
        yield start


def ends(process):
    for _ in range(2000):
        # Where nothing clears away orphans, one stays listed as a zombie.
        if not _is_alive(process) or subprocess.getoutput(f"cat /proc/{process}/stat").split()[2:3] == ["Z"]:
            return True
        time.sleep(0.01)
    return False


def test_jobs_share_their_imports_and_nothing_else(start, tmp_path):
    (first, a), (second, b), (third, unlisted) = start("a"), start("b", threads=2), start("unlisted")
    assert [(each.communicate(), each.returncode) for each in (first, second, third)] == [(("", ""), 0)] * 3
    assert all((tmp_path / name / "done").exists() for name in ("a", "b", "unlisted"))
    assert a["server"] == b["server"] not in {a["job"], b["job"]}
    assert [(each["runs"], each["word"], each["threads"]) for each in (a, b)] == [(["a"], "a", 1), (["b"], "b", 2)]
    assert unlisted["server"] == unlisted["job"] == third.pid
    (start.folder / "stats").unlink()
    assert ends(a["server"])


def test_a_job_ends_with_the_process_that_stands_in_for_it_and_the_other_way_round(start, tmp_path):
    process, seen = start("slow")
    process.kill()
    process.communicate()
    assert ends(seen["job"])
    process, seen = start("slow")
    os.kill(seen["job"], signal.SIGKILL)
    assert "was killed" in process.communicate()[1] and process.returncode == 1
    assert not (tmp_path / "slow/done").exists()


def test_a_job_runs_by_itself_if_the_server_has_died(start):
    process, seen = start("a")
    process.communicate()
    os.kill(seen["server"], signal.SIGKILL)
    assert ends(seen["server"])
    process, seen = start("b")
    process.communicate()
    assert seen["job"] == process.pid and process.returncode == 0


@pytest.mark.parametrize(
    ("config", "served"),
    [
        ({"device": "cpu"}, {"stats", "models"}),
        ({"device": "cuda"}, {"stats"}),
        ({"device": "cpu", "cluster": True}, None),
    ],
)
def test_no_job_is_forked_for_a_gpu_or_on_a_cluster(project, monkeypatch, config, served):
    project.ship("demo")
    monkeypatch.setenv(SERVERS_VARIABLE, "an earlier run's")
    open_servers(Config(**config), with_conda=True)
    offer_servers(Run(Config(**config)))
    folder = os.environ.get(SERVERS_VARIABLE)
    jobs = folder and json.loads((Path(folder) / JOBS).read_text())["jobs"]
    assert (jobs and {job["environment"] for job in jobs.values()}) == served


def test_a_server_forked_from_a_run_that_is_refused_ends_and_clears_up(project, monkeypatch):
    with tempfile.TemporaryDirectory() as scratch:
        monkeypatch.setenv("TMPDIR", scratch)
        made = "from radlock.pipeline.preloads import *; open_servers(Config(), False)"
        code = f"{made}; print(*os.listdir(os.environ[SERVERS_VARIABLE]), flush=True); os._exit(1)"
        variables = os.environ | {"PYTHONPATH": str(REPOSITORY / "workflow")}
        done = subprocess.run([sys.executable, "-c", code], env=variables, capture_output=True, text=True)
        assert sorted(done.stdout.split()) == [JOBS, "stats"]
        for _ in range(2000):
            if not (left := list(Path(scratch).glob("radlock-*"))):
                break
            time.sleep(0.01)
        assert not left
