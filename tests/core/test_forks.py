import atexit
import os
import subprocess
import sys
import time
from functools import partial

import pytest

from radlock.core.errors import RadlockError
from radlock.core.files import atomic, write_text
from radlock.core.forks import Helper, aside, side_by_side
from tests.support.project import REPOSITORY

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


def sign(path):
    with path.open("a") as file:
        file.write(f"{os.getpid()}\n")


@pytest.mark.parametrize(("tasks", "processes"), [(0, 2), (1, 4), (5, 1), (5, 2), (7, 3)])
def test_each_task_is_done_once_in_no_more_processes_than_allowed(tmp_path, tasks, processes):
    paths = [tmp_path / f"task{number}" for number in range(tasks)]
    side_by_side([partial(sign, path) for path in paths], processes)
    signed = [line for path in paths for line in path.read_text().splitlines()]
    assert len(signed) == tasks and len(set(signed)) <= min(tasks, processes)


def in_a_fork_only(act, here, mark):
    """This process waits until a fork has taken a task, so that one surely does."""
    if os.getpid() != here:
        mark.touch()
        act()
    for _ in range(2000):
        if mark.exists():
            return
        time.sleep(0.01)
    raise TimeoutError


def die():
    os.kill(os.getpid(), 9)


def refuse():
    raise RadlockError(f"refused by {os.getpid()}")


def test_a_tasks_error_is_raised_here(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        side_by_side([partial(sign, tmp_path / "first"), partial(sign, tmp_path / "absent/second")], 2)


def test_a_killed_forks_work_is_made_up(tmp_path):
    def task(name, here=os.getpid()):  # noqa: B008
        in_a_fork_only(die, here, tmp_path / "taken")
        sign(tmp_path / name)

    side_by_side([partial(task, name) for name in "ab"], 2)
    assert {pid for name in "ab" for pid in (tmp_path / name).read_text().split()} == {str(os.getpid())}


def test_work_set_aside_gives_its_result_or_its_refusal_and_is_made_up_if_its_fork_dies():
    here = os.getpid()
    with aside(lambda: (os.getpid(), bytes(1 << 20)), 2) as result:
        assert result()[0] != here
    with aside(os.getpid, 1) as result:
        assert result() == here
    with aside(refuse, 2) as result, pytest.raises(RadlockError, match=rf"refused by (?!{here}$)"):
        result()
    with aside(lambda: here if os.getpid() == here else die(), 2) as result:
        assert result() == here
    with aside(lambda: 1 / 0, 2) as result, pytest.raises(ZeroDivisionError):
        result()


@pytest.mark.parametrize(("prepare", "processes", "is_here"), [(list, 2, False), (die, 2, True), (die, 1, True)])
def test_a_helpers_tasks_are_done_by_the_end_of_the_block_even_if_it_has_died(tmp_path, prepare, processes, is_here):
    with Helper(prepare, processes) as helper, helper.doing([partial(sign, tmp_path / name) for name in "abc"]):
        pass
    assert [int((tmp_path / name).read_text()) == os.getpid() for name in "abc"] == [is_here] * 3


def test_a_fork_whose_work_is_never_asked_for_is_ended_and_clears_up(tmp_path):
    def wait(name):
        atexit.register((tmp_path / f"{name}.exited").touch)
        with atomic(tmp_path / "unfinished") as temporary:
            temporary.touch()
            write_text(tmp_path / name, str(os.getpid()))
            time.sleep(600)

    with Helper(partial(wait, "helper"), 2), aside(partial(wait, "aside"), 2):
        for name in ("helper", "aside"):
            in_a_fork_only(list, os.getpid(), tmp_path / name)
    for name in ("helper", "aside"):
        with pytest.raises(ProcessLookupError):
            os.kill(int((tmp_path / name).read_text()), 0)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["aside", "aside.exited", "helper", "helper.exited"]


def test_a_fork_that_is_ended_at_any_moment_never_runs_its_parents_code():
    code = """
import os
from radlock.core.forks import aside
parent = os.getpid()
try:
    for size in range(400):
        with aside(lambda: bytes(100 * size), 2) as result, aside(list, 2):
            result()
finally:
    print(os.getpid() == parent, flush=True)
"""
    done = subprocess.run([sys.executable, "-c", code], cwd=REPOSITORY / "workflow", capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("True\n", "")
