"""Our intervals beside the GE carts', on the half of Chapman-Shaoxing that did not set the offset shifts."""

import numpy as np
import pandas as pd

from lynx.datasets import open_dataset
from lynx.waves.tracing import Tracing


def test_qrs_and_qt_lie_close_to_the_carts(data):
    carts = pd.read_csv(data / "peers/chapman_cart_measurements.csv", index_col="record").iloc[1::2]
    exams = {entry.name: entry for entry in open_dataset(data / "chapman")}
    found = [Tracing(exams[name].read()).measurements for name in carts.index]
    for name, limit_ms in (("qrs_ms", 5), ("qt_ms", 7)):
        differences = np.array([getattr(it, name) for it in found], float) - carts[name].to_numpy()
        distance = np.nanmedian(np.abs(differences))
        print(f"{name}: median difference {np.nanmedian(differences):+.1f}, distance {distance:.1f}")
        assert distance <= limit_ms and np.isfinite(differences).mean() > 0.9
