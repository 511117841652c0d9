import numpy as np
import pytest
from reportlab.graphics.shapes import PolyLine

from lynx.labels import sigmoid
from lynx.report.charts import curve
from lynx.report.text import NAVY


def test_a_curve_crosses_half_at_the_tipping_point_and_not_midway():
    points = [
        {"value": bpm, "score": {"probability": float(sigmoid(52 - bpm)), "seed_logits": [52 - bpm]}}
        for bpm in (50, 60)
    ]
    chart = curve("SB", {"points": points, "recorded": None, "unit": "beats/min"}, None, (86, 45))
    lines = [shape for shape in chart.contents if isinstance(shape, PolyLine)]
    _, half, _ = (line.points[1] for line in lines[:3])
    x, y = np.reshape(next(line.points for line in lines if line.strokeColor == NAVY), (-1, 2)).T
    assert np.interp(np.interp(-half, -y, x), x[[0, -1]], (50, 60)) == pytest.approx(52, abs=0.1)
