"""Preregistered, reproducible tests of medical imaging models. Only the names in `__all__` are public."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from radlock.core.errors import RadlockError
from radlock.version import __version__

if TYPE_CHECKING:
    from radlock.commands.compare import compare

__all__ = ["RadlockError", "__version__", "compare"]


def __getattr__(name: str) -> Any:
    # On demand, so that the command line and the Snakefile start without the scientific packages.
    if name == "compare":
        return import_module("radlock.commands.compare").compare
    raise AttributeError(f"module 'radlock' has no attribute '{name}'")
