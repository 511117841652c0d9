import numpy as np
import pytest
from reportlab.graphics.shapes import PolyLine

from lynx.report.charts import bars, curve
from lynx.report.text import INK, NAVY


def lines_of(chart):
    return [shape for shape in chart.contents if isinstance(shape, PolyLine)]


@pytest.mark.parametrize(("threshold", "tipping"), [(0.5, 52), (0.2, 52 + np.log(4))])
def test_a_curve_crosses_its_threshold_at_the_tipping_point_and_not_midway(threshold, tipping):
    logits = {bpm: np.array([52.0 - bpm]) for bpm in (50, 60)}
    lines = lines_of(curve("SB", logits, "beats/min", (86, 45), threshold=threshold))
    _, level, _ = (line.points[1] for line in lines[:3])
    x, y = np.reshape(next(line.points for line in lines if line.strokeColor == NAVY), (-1, 2)).T
    assert np.interp(np.interp(-level, -y, x), x[[0, -1]], (50, 60)) == pytest.approx(tipping, abs=0.1)


def test_a_sampled_value_has_a_whisker_in_proportion_to_its_error():
    values = {lead: np.array([1.0]) for lead in ("I", "II", "III")}
    chart = bars("Leads", values, "logits", (86, 45), errors={"I": 0.1, "II": 0.3, "III": 0})
    short, long = (line.points[2] - line.points[0] for line in lines_of(chart) if line.strokeColor == INK)
    assert long == pytest.approx(3 * short)
