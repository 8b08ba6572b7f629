"""Runs work on several cores, in forks. Only Linux forks safely, so elsewhere one core does it all."""

import os
import pickle
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Self, TypeVar

from radlock.core.errors import RadlockError

T = TypeVar("T")
Task = Callable[[], object]
_TICKET = 4


def side_by_side(tasks: Sequence[Task], processes: int) -> None:
    """Do every task, shared among this process and its forks. A task must be safe to repeat.

    If one fails in a fork, all are done again here, so that its error is raised as usual.
    """
    if (count := min(processes, len(tasks))) < 2:
        _do(tasks)
        return
    # Forks share an open file's position, so reading from it hands the next task to whichever process is free.
    with tempfile.TemporaryFile(buffering=0) as tickets:
        tickets.write(b"".join(number.to_bytes(_TICKET) for number in range(len(tasks))))
        tickets.seek(0)

        def work() -> None:
            while ticket := tickets.read(_TICKET):
                tasks[int.from_bytes(ticket)]()

        forks = [_fork(work) for _ in range(count - 1)]
        try:
            work()
        finally:
            tickets.seek(0, os.SEEK_END)
            failed = [fork for fork in forks if fork is not None and os.waitpid(fork, 0)[1]]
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

    fork = _fork(send)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        try:
            yield result
        finally:
            _end(fork)


class Helper:
    """A fork that gets ready for tasks, as by importing their libraries, while this process works out what they are.

    With one process, as by default, there is no fork, and the tasks are done here. It serves once.
    """

    def __init__(self, prepare: Task = list, processes: int = 1) -> None:
        self.processes = processes
        self._fork: int | None = None
        if processes < 2:
            return
        reading, self._writing = os.pipe()

        def serve() -> None:
            os.close(self._writing)
            prepare()
            with os.fdopen(reading, "rb") as pipe:
                side_by_side(pickle.load(pipe), processes)

        self._fork = _fork(serve)
        os.close(reading)
        if self._fork is None:
            os.close(self._writing)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._fork is not None:
            _end(self._fork)
            os.close(self._writing)

    @contextmanager
    def doing(self, tasks: Sequence[Task]) -> Iterator[None]:
        """Have the tasks done by the end of the block, as `side_by_side` does them. They must be able to be pickled."""
        message = b"" if self._fork is None else pickle.dumps(tasks)
        fork, self._fork = self._fork, None
        if fork is not None:
            with suppress(BrokenPipeError), os.fdopen(self._writing, "wb") as pipe:
                pipe.write(message)
        try:
            yield
        finally:
            failed = fork is None or os.waitpid(fork, 0)[1]
        if failed:
            _do(tasks)


def _do(tasks: Sequence[Task]) -> None:
    for task in tasks:
        task()


def _end(fork: int | None) -> None:
    if fork is not None:
        os.kill(fork, signal.SIGKILL)
        os.waitpid(fork, 0)


def _fork(task: Task) -> int | None:
    """Return the number of a new process that does the task, or None if the system allows no more."""
    if sys.platform != "linux":
        return None
    try:
        if fork := os.fork():
            return fork
    except OSError:
        return None
    try:
        task()
        os._exit(0)
    finally:
        os._exit(1)
