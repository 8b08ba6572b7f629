"""What every rule runs: `python -S start_job.py FOLDER/log.txt THREADS`.

Most jobs would take longer to import their libraries than to do their work. So a job that `preloads` lists is handed to
`job_server`, which has imported them once for the whole run, and this process only stands in for it. For any other job
it becomes `run_job`. It imports no package, not even radlock, and nothing that is slow.
"""

import json
import os
import socket
import sys

SERVERS_VARIABLE = "RADLOCK_SERVERS"
"""Names the run's private folder, which holds `JOBS` and a socket for each environment."""
JOBS = "jobs.json"
STARTED = b"+"
"""What a server answers first. Then comes one byte, the job's exit status."""
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")}
"""Threads do not survive a fork, so a server's libraries must start none."""


def _start_server(address: str) -> None:
    """Start the server for this socket, unless it has been started. Jobs can connect before it is ready."""
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            listener.bind(address)
        except OSError:
            return
        listener.listen()
        import subprocess

        command = [sys.executable, "-P", "-m", "radlock.pipeline.job_server", str(listener.fileno())]
        nowhere = subprocess.DEVNULL
        subprocess.Popen(
            command,
            env=os.environ | ONE_THREAD,
            pass_fds=[listener.fileno()],
            stdin=nowhere,
            stdout=nowhere,
            stderr=nowhere,
        )


def _served(folder: str, log: str) -> int | None:
    """Have the job run by its environment's server, and return its exit status, or None if no server took it."""
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            with open(f"{folder}/{JOBS}", "rb") as listed:  # noqa: PTH123
                if not (job := json.load(listed)["jobs"].get(log)):
                    return None
            _start_server(address := f"{folder}/{job['environment']}")
            connection.connect(address)
            socket.send_fds(connection, [STARTED], [0, 1, 2])
            connection.sendall(json.dumps({"arguments": sys.argv, "variables": dict(os.environ)}).encode() + b"\n")
            if connection.recv(1) != STARTED:
                return None
        except OSError:
            return None
        if status := connection.recv(1):
            return status[0]
    print(f"radlock: the job in {log.rpartition('/')[0]} was killed, perhaps for lack of memory.", file=sys.stderr)
    return 1


def main() -> None:
    """Run the job that the command line names, in a server's fork or else here, and exit with its status."""
    if (folder := os.environ.get(SERVERS_VARIABLE)) and (status := _served(folder, sys.argv[1])) is not None:
        sys.exit(status)
    os.execv(sys.executable, [sys.executable, "-P", "-m", "radlock.pipeline.run_job", *sys.argv[1:]])


if __name__ == "__main__":
    main()
