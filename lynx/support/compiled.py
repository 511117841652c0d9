"""Numba loops: serial, free of the interpreter's lock, and cached wherever a disk allows it."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit

ROOM_BYTES = 5_000_000


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    """`njit(nogil=True, cache=True)`, except that a read-only or full disk is no reason not to score."""
    with suppress(RuntimeError, OSError):
        kernel: Any = njit(nogil=True, cache=True, **options)(function)
        if shutil.disk_usage(kernel.stats.cache_path).free > ROOM_BYTES:
            return kernel
    return njit(nogil=True, **options)(function)
