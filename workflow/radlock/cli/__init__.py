"""The `radlock` command. Each command imports its work when it runs, so that `--help` answers at once.

A command's options are declared in a module of this package, and its work is in `radlock.commands`.
"""

import atexit
import os
import sys
from typing import Annotated

import typer

from radlock.cli import clean, compare, pool, size, studies
from radlock.core.errors import RadlockError, describe_os_error
from radlock.version import __version__

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

# In the order of `--help`.
app.command()(studies.init)
app.command()(studies.check)
app.command()(size.size)
app.command()(studies.questions)
app.command()(studies.lock)
app.command()(studies.amend)
app.command()(studies.register)
app.command()(studies.verify)
app.command()(studies.export)
app.command(context_settings={"allow_extra_args": True})(compare.compare)
app.command()(pool.pool)
app.command()(clean.clean)


def _version(asked: bool) -> None:
    if asked:
        typer.echo(f"radlock {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Preregistered, reproducible tests of medical imaging models. Studies run with Snakemake."""


def main() -> None:
    """Run the command. A fault of the input or of the machine ends it with one line, and no traceback."""
    # Arrow's own allocator keeps what a large table's text took, where NumPy cannot use it again.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    try:
        app()
    except SystemExit as end:
        if end.code:
            raise
        _leave()
    except RadlockError as error:
        sys.exit(f"radlock: {error}")
    except MemoryError:
        sys.exit("radlock: ran out of memory. Allow it more, or drop the rows and columns that are not needed.")
    except OSError as error:
        sys.exit(f"radlock: {describe_os_error(error)}")


def _leave() -> None:
    """End a command that has succeeded, without waiting for Python to take each imported library apart."""
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)
