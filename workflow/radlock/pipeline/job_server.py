"""Imports one environment's libraries once, and forks a process for each job that `start_job` hands over.

The server itself does no job's work, so nothing that one job does can reach the next. It ends when its run does.
"""

import gc
import json
import os
import select
import shutil
import signal
import socket
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NoReturn

from threadpoolctl import threadpool_limits

from radlock.core.forks import fork
from radlock.core.machine import usable_cores
from radlock.pipeline import run_job
from radlock.pipeline.start_job import JOBS, ONE_THREAD, STARTED

_POLL_SECONDS = 0.05
_NEARLY_ALWAYS = [
    "radlock.core.parquet:use_system_memory()",
    "radlock.io.tables.opening",
    "pyarrow.pandas_compat",
    "numba",
    "scipy.special",
]


def fork_server(path: Path) -> None:
    """Start a server as a fork of this process, which has imported much of what jobs need.

    That is not safe beside other threads, or once torch is in use. The first job then starts one as usual.
    """
    if threading.active_count() > 1 or "torch" in sys.modules:
        return
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        listener.listen()
        # Or the fork's jobs would print it again.
        sys.stdout.flush()
        handlers = {each: signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM)}
        fork(lambda: _become_server(listener, handlers))


def _become_server(listener: socket.socket, handlers: dict[signal.Signals, Any]) -> None:
    gc.disable()
    # Its jobs inherit these, and must take signals as any process does.
    for each, handler in handlers.items():
        signal.signal(each, handler)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nowhere, stream)
    # No file in the project may hide a library.
    sys.path[:] = [each for each in sys.path if Path(each).resolve() != Path.cwd()]
    os.environ.update(ONE_THREAD)
    threadpool_limits(1)
    serve(listener)


def serve(listener: socket.socket) -> None:
    """Fork a job for each connection. While a core is free, import what the run's later jobs will need."""
    path = Path(listener.getsockname())
    process, cores = _read_run(path)["process"], usable_cores()
    later = list(_NEARLY_ALWAYS if path.name == "stats" else [])
    jobs: dict[str, Any] = {}
    forks: list[int] = []
    # Nothing waits for the forks, so the system is left to clear them away.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while path.exists() and _is_alive(process):
        forks = list(filter(_is_alive, forks))
        may_import = later and len(forks) < cores
        if not select.select([listener], [], [], 0 if may_import else _POLL_SECONDS)[0]:
            _preload([later.pop(0)] if may_import else [])
            continue
        # A job that was cancelled while it waited has left no whole request.
        with suppress(OSError, ValueError), listener.accept()[0] as connection:
            streams = socket.recv_fds(connection, len(STARTED), 3)[1]
            with connection.makefile("rb") as lines:
                request = json.loads(lines.readline())
            # The server may have started before the jobs were known.
            if not jobs:
                jobs = _read_run(path)["jobs"]
                later += [name for own in jobs.values() if own["environment"] == path.name for name in own["preloads"]]
            _preload(jobs[request["arguments"][1]]["preloads"])
            if not (job := os.fork()):
                listener.close()
                _become_job(connection, streams, request)
            forks.append(job)
            for stream in streams:
                os.close(stream)
    # A run that was killed, or was refused, has not cleared up.
    if not _is_alive(process):
        shutil.rmtree(path.parent, ignore_errors=True)


def _read_run(path: Path) -> Any:
    return json.loads((path.parent / JOBS).read_bytes())


def _is_alive(process: int) -> bool:
    with suppress(OSError):
        os.kill(process, 0)
        return True
    return False


def _preload(names: Iterable[str]) -> None:
    for name in names:
        # The job that needs it will meet the same fault, and report it.
        with suppress(Exception):
            found = resolve_name(name.removesuffix("()"))
            if name.endswith("()"):
                found()
    # The forks' collectors then pass over all this, which also keeps its memory shared.
    gc.freeze()


def _become_job(connection: socket.socket, streams: list[int], request: dict[str, Any]) -> NoReturn:
    """Take on the streams, variables and arguments of the process that asked, run its job, and answer."""
    status = 1
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
            os.close(stream)
        os.environ.clear()
        os.environ.update(request["variables"])
        sys.path[:0] = [
            each for each in os.environ.get("PYTHONPATH", "").split(os.pathsep) if each not in ("", *sys.path)
        ]
        sys.argv, tempfile.tempdir = request["arguments"], None
        if (threads := int(sys.argv[2])) > 1:
            threadpool_limits(threads)
        gc.enable()
        connection.sendall(STARTED)
        _once_closed(connection, lambda: os._exit(1))
        status = run_job.main()
    except Exception:
        traceback.print_exc()
    finally:
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
            connection.sendall(bytes([status]))
        # An ordinary exit would run clean-ups that belong to the server.
        os._exit(status)


def _once_closed(connection: socket.socket, act: Callable[[], None]) -> None:
    """Snakemake cancels a job by killing the process that asked for it."""

    def watch() -> None:
        with suppress(OSError):
            connection.recv(1)
        act()

    threading.Thread(target=watch, daemon=True).start()


if __name__ == "__main__":
    gc.disable()
    serve(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)
