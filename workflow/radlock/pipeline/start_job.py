"""What every rule runs: `python -m radlock.pipeline.start_job FOLDER/log.txt THREADS`.

Most jobs would take longer to import their libraries than to do their work. So a job that `preloads` lists is handed to
`job_server`, which has imported them once for the whole run, and this process only stands in for it. Any other job runs
here. This module imports nothing that is slow.
"""

import json
import os
import socket
import sys
from contextlib import suppress
from pathlib import Path

SERVERS_VARIABLE = "RADLOCK_SERVERS"
"""Names the run's private folder, which holds `JOBS` and a socket for each environment."""
JOBS = "jobs.json"
STARTED = b"+"
"""What a server answers first. Then comes one byte, the job's exit status."""


def start_server(path: Path, **variables: str) -> None:
    """Start the server for this socket, unless it has been started. Jobs can connect before it is ready."""
    with suppress(OSError), socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        listener.listen()
        import subprocess

        # Threads do not survive a fork, so its libraries must start none.
        one_thread = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")}
        command = [sys.executable, "-P", "-m", "radlock.pipeline.job_server", str(listener.fileno())]
        nowhere = subprocess.DEVNULL
        subprocess.Popen(
            command,
            env=os.environ | one_thread | variables,
            pass_fds=[listener.fileno()],
            stdin=nowhere,
            stdout=nowhere,
            stderr=nowhere,
        )


def _served(folder: Path, log: str) -> int | None:
    """Have the job run by its environment's server, and return its exit status, or None if no server took it."""
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            if not (job := json.loads((folder / JOBS).read_bytes())["jobs"].get(log)):
                return None
            start_server(folder / job["environment"])
            connection.connect(str(folder / job["environment"]))
            socket.send_fds(connection, [STARTED], [0, 1, 2])
            connection.sendall(json.dumps({"arguments": sys.argv, "variables": dict(os.environ)}).encode() + b"\n")
            if connection.recv(1) != STARTED:
                return None
        except OSError:
            return None
        if status := connection.recv(1):
            return status[0]
    print(f"radlock: the job in {Path(log).parent} was killed, perhaps for lack of memory.", file=sys.stderr)
    return 1


def main() -> int:
    """Run the job that the command line names, in a server's fork or else here, and return its exit status."""
    if (folder := os.environ.get(SERVERS_VARIABLE)) and (status := _served(Path(folder), sys.argv[1])) is not None:
        return status
    from radlock.pipeline import run_job

    return run_job.main()


if __name__ == "__main__":
    sys.exit(main())
