"""`make bench`, or `make bench ARGS="engine coverage"`. Each benchmark runs in a process of its own."""

import os
import subprocess
import sys
import tempfile

from tests.benchmarks import NAMES

RUN = "import sys; import tests.benchmarks.{} as m; missed = m.main(); sys.exit(f'MISSED: {{missed}}' if missed else 0)"

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"Unknown benchmarks: {sorted(unknown)}. The choices are {NAMES}.")
# An installed program has its bytecode, so no command is timed while it compiles its source.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
failed = []
with tempfile.TemporaryDirectory() as state:
    for name in sys.argv[1:] or NAMES:
        print(f"\n== {name}", flush=True)
        if subprocess.run(
            [sys.executable, "-c", RUN.format(name)], env=os.environ | {"XDG_STATE_HOME": state}
        ).returncode:
            failed.append(name)
sys.exit(f"Failed or missed a target: {failed}" if failed else 0)
