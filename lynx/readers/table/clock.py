"""The sampling rate that a column of times implies."""

import numpy as np

from lynx.errors import UnreadableFile
from lynx.exam import FS_RANGE_HZ

JITTER_S = 0.011  # times rounded to hundredths of a second pass; a lost stretch does not


def is_ramp(column: np.ndarray) -> bool:
    """Whether a column counts up steadily, as times and row numbers do and no lead does."""
    steps = np.diff(column)
    return bool(np.isfinite(column).all() and (steps >= 0).all() and (steps > 0).mean() > 0.05)


def rate(times: np.ndarray, unit_s: float | None, places: list[str]) -> float | None:
    """None if the column may just as well count samples. `places` name the rows for a message."""
    if not np.isfinite(times).all():
        raise UnreadableFile(f"{places[int(np.isfinite(times).argmin())]} has no time.")
    elapsed, count = times - times[0], np.arange(len(times))
    step = elapsed[-1] / count[-1]
    if unit_s is None:
        if np.median(np.diff(times)) == 1:
            return None
        # The rates that an ECG can have span less than a factor of 1,000, so only one unit fits.
        low, high = FS_RANGE_HZ
        unit_s = next((unit for unit in (1, 1e-3, 1e-6) if 1 / high <= abs(step) * unit <= 1 / low), 1)
    drift_s = np.abs(elapsed - step * count) * unit_s
    if step <= 0 or drift_s.max() > max(JITTER_S, step * unit_s):
        steps = np.diff(times)
        place = places[int(np.abs(steps - np.median(steps)).argmax()) + 1]
        raise UnreadableFile(
            f"{place} breaks the even steps of the time column: samples are missing or out of order."
        )
    fs = float(1 / (np.polyfit(count, elapsed, 1)[0] * unit_s))
    return round(fs) if abs(fs - round(fs)) < 3e-4 * fs else round(fs, 3)
