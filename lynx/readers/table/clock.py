"""The sampling rate that a column of times implies."""

from collections.abc import Callable

import numpy as np

from lynx.errors import UnreadableFile
from lynx.exam import FS_RANGE_HZ

JITTER_S = 0.011  # times rounded to hundredths of a second pass; a lost stretch does not
DAY_S = 86_400


def is_ramp(column: np.ndarray) -> bool:
    """Whether a column counts up steadily, as times and row numbers do and no lead does."""
    steps = np.diff(column)
    return bool(np.isfinite(column).all() and (steps >= 0).all() and (steps > 0).mean() > 0.05)


def rate(times: np.ndarray, unit_s: float | None, place: Callable[[int], str]) -> float | None:
    """None if the column is empty or may just as well count samples. `place` names a row for a message."""
    known = np.isfinite(times)
    if not known.any():
        return None
    if not known.all():
        raise UnreadableFile(f"{place(int(known.argmin()))} has no time.")
    steps = np.diff(times)
    steps[np.abs(steps + DAY_S) < 1] += DAY_S  # a clock that passes midnight
    elapsed, count = np.append(0, np.cumsum(steps)), np.arange(len(times))
    step = steps.mean()
    if unit_s is None:
        if np.median(steps) == 1:
            return None
        # The rates that an ECG can have span less than a factor of 1,000, so only one unit fits.
        low, high = FS_RANGE_HZ
        unit_s = next((unit for unit in (1, 1e-3, 1e-6) if 1 / high <= abs(step) * unit <= 1 / low), 1)
    if not step > 0 or np.abs(elapsed - step * count).max() > max(JITTER_S / unit_s, step):
        worst = int(np.abs(steps - np.median(steps)).argmax()) + 1
        raise UnreadableFile(
            f"{place(worst)} breaks the even steps of the times: samples are missing or out of order."
        )
    fs = float(1 / (np.polyfit(count, elapsed, 1)[0] * unit_s))
    return round(fs) if abs(fs - round(fs)) < 3e-4 * fs else round(fs, 3)
