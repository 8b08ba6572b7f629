"""Runs work on several cores, in forks. Only Linux forks safely, so elsewhere one core does it all."""

import atexit
import os
import pickle
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NoReturn, Self, TypeVar

from radlock.core.errors import RadlockError

T = TypeVar("T")
Task = Callable[[], object]
_TICKET = 4
_GRACE_SECONDS = 2
_STOPS = (signal.SIGINT, signal.SIGTERM)


def side_by_side(tasks: Sequence[Task], processes: int) -> None:
    """Do every task, shared among this process and its forks. A task must be safe to repeat.

    If one fails in a fork, all are done again here, so that its error is raised as usual.
    """
    if (count := min(processes, len(tasks))) < 2:
        _do(tasks)
        return
    # Forks share an open file's position, so reading from it hands the next task to whichever process is free.
    with tempfile.TemporaryFile() as tickets:
        tickets.write(b"".join(number.to_bytes(_TICKET) for number in range(len(tasks))))
        tickets.flush()
        os.lseek(tickets.fileno(), 0, os.SEEK_SET)

        def work() -> None:
            while ticket := os.read(tickets.fileno(), _TICKET):
                tasks[int.from_bytes(ticket)]()

        forks = [fork(work) for _ in range(count - 1)]
        try:
            work()
        finally:
            os.lseek(tickets.fileno(), 0, os.SEEK_END)
            failed = [each for each in forks if each is not None and os.waitpid(each, 0)[1]]
    _do(tasks if failed else [])


@contextmanager
def aside(work: Callable[[], T], processes: int) -> Iterator[Callable[[], T]]:
    """Start `work` in a fork, if there may be two processes, and yield what waits for its result. Call that once.

    The work must be safe to stop or repeat, and its result able to be pickled. Without a fork, or if the fork fails
    for any reason but a `RadlockError`, the work is done here when its result is asked for.
    """
    if processes < 2:
        yield work
        return
    reading, writing = os.pipe()

    def send() -> None:
        os.close(reading)
        try:
            outcome: T | RadlockError = work()
        except RadlockError as error:
            outcome = error
        with os.fdopen(writing, "wb") as pipe:
            pickle.dump(outcome, pipe, pickle.HIGHEST_PROTOCOL)

    def result() -> T:
        try:
            outcome: T | RadlockError = pickle.load(pipe)
        except (EOFError, pickle.UnpicklingError):
            return work()
        if isinstance(outcome, RadlockError):
            raise outcome
        return outcome

    process = fork(send)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        try:
            yield result
        finally:
            _end(process)


class Helper:
    """A fork that gets ready for tasks, as by importing their libraries, while this process works out what they are.

    With one process, as by default, there is no fork, and the tasks are done here. It serves once.
    """

    def __init__(self, prepare: Task = list, processes: int = 1) -> None:
        self.processes = processes
        self._process: int | None = None
        if processes < 2:
            return
        reading, self._writing = os.pipe()

        def serve() -> None:
            os.close(self._writing)
            prepare()
            with os.fdopen(reading, "rb") as pipe:
                side_by_side(pickle.load(pipe), processes)

        self._process = fork(serve)
        os.close(reading)
        if self._process is None:
            os.close(self._writing)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._process is not None:
            _end(self._process)
            os.close(self._writing)

    @contextmanager
    def doing(self, tasks: Sequence[Task]) -> Iterator[None]:
        """Have the tasks done by the end of the block, as `side_by_side` does them. They must be able to be pickled."""
        message = b"" if self._process is None else pickle.dumps(tasks)
        process, self._process = self._process, None
        if process is not None:
            with suppress(BrokenPipeError), os.fdopen(self._writing, "wb") as pipe:
                pipe.write(message)
        try:
            yield
        finally:
            failed = process is None or os.waitpid(process, 0)[1]
        if failed:
            _do(tasks)


def _do(tasks: Sequence[Task]) -> None:
    for task in tasks:
        task()


def _end(process: int | None) -> None:
    """Let the fork release its locks and remove its temporary files, and kill it only if it takes too long."""
    if process is None:
        return
    os.kill(process, signal.SIGTERM)
    deadline = time.monotonic() + _GRACE_SECONDS
    while not os.waitpid(process, os.WNOHANG)[0]:
        if time.monotonic() > deadline:
            os.kill(process, signal.SIGKILL)
        time.sleep(0.001)


def fork(task: Task) -> int | None:
    """Return the number of a new process that does the task and ends, or None if the system allows none."""
    if sys.platform != "linux":
        return None
    # Until the fork has its own handlers, these would send it up through its parent's code.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _STOPS)
    try:
        if not (process := os.fork()):
            _do_and_exit(task, mask)
    except OSError:
        return None
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    return process


def _do_and_exit(task: Task, mask: Iterable[int]) -> NoReturn:
    status, is_working = 1, True

    def stop(*_: object) -> None:
        # Only once, and only within the task, so that nothing can keep the process from reaching its exit.
        nonlocal is_working
        if is_working:
            is_working = False
            raise SystemExit

    try:
        try:
            # The fork must run its own clean-ups, such as matplotlib's, and none of its parent's.
            atexit._clear()
            for each in _STOPS:
                if signal.getsignal(each) != signal.SIG_IGN:
                    signal.signal(each, stop)
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            task()
            status = 0
        finally:
            is_working = False
    finally:
        atexit._run_exitfuncs()
        os._exit(status)
