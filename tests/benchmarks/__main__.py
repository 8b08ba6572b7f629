"""`make bench`, or `make bench ARGS="engine coverage"`. Each benchmark runs in a process of its own."""

import os
import pkgutil
import subprocess
import sys
import tempfile
from pathlib import Path

RUN = "import sys; import tests.benchmarks.{} as m; missed = m.main(); sys.exit(f'MISSED: {{missed}}' if missed else 0)"

available = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]) if module.name[0] != "_"]
if unknown := set(sys.argv[1:]) - set(available):
    sys.exit(f"Unknown benchmarks: {sorted(unknown)}. The choices are {available}.")
failed = []
with tempfile.TemporaryDirectory() as state:
    for name in sys.argv[1:] or available:
        print(f"\n== {name}", flush=True)
        if subprocess.run(
            [sys.executable, "-c", RUN.format(name)], env=os.environ | {"XDG_STATE_HOME": state}
        ).returncode:
            failed.append(name)
sys.exit(f"Failed or missed a target: {failed}" if failed else 0)
