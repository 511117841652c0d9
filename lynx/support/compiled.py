"""Numba loops: serial, free of the interpreter's lock, and cached wherever a disk allows it."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache


class _Cache(FunctionCache):
    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # a full disk is no reason not to score
            super().save_overload(sig, data)


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    """`njit(nogil=True, cache=True)`, except that it also runs where the cache cannot be written."""
    kernel: Any = njit(nogil=True, **options)(function)
    with suppress(RuntimeError):  # both the package's folder and the home are read-only
        kernel._cache = _Cache(function)
    return kernel
