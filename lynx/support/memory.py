"""For entry points that will score many times."""

import numpy as np


def keep_freed_blocks() -> None:
    """After freeing a block this large, glibc keeps smaller ones for reuse: M_MMAP_THRESHOLD in mallopt(3).

    Otherwise each rescoring hands its tensors back, and spends a third of its time on page faults.
    """
    np.empty(30_000_000, np.uint8)
