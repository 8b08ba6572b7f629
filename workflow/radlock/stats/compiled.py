"""Compiles kernels with numba, whose cache on disk only saves time, and so must never stop a run."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])


class _DispensableCache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            # numba's own method first imports its whole compiler, which takes longer than most runs' kernels do.
            rtsys.initialize(target_context)
            return self._load_overload(sig, target_context)
        except (EOFError, pickle.UnpicklingError, OSError):
            # An empty index has the kernel compiled and stored anew.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(EOFError, pickle.UnpicklingError, OSError):
            super().save_overload(sig, data)


def kernel(function: Function) -> Function:
    """Compile `function` to run without the GIL, and cache it wherever there is a folder that can be written."""
    compiled = njit(nogil=True, error_model="numpy")(function)
    # This is what `cache=True` does. numba raises RuntimeError if it finds no folder.
    with suppress(RuntimeError):
        compiled._cache = _DispensableCache(function)
    return cast(Function, compiled)
