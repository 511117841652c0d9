import numpy as np
import pytest

from dashboard.views.audit import charts


def test_a_sweep_crosses_one_half_where_its_logit_crosses_zero_and_skips_what_is_infeasible():
    scores = [{"logit": -9, "probability": 0.0001}, {"logit": 1, "probability": 0.73}, None]
    points = [{"value": value, "score": score} for value, score in zip((100, 120, 140), scores, strict=True)]
    figure = charts.sweep({"qrs": {"points": points, "unit": "ms", "recorded": None}}, None, None, deep=False)
    curve, marks = figure.data
    drawn = ~np.isnan(curve.y)
    assert np.interp(0.5, curve.y[drawn], curve.x[drawn]) == pytest.approx(118, abs=0.1)
    assert curve.x[drawn].max() == 120 and marks.y == (0.0001, 0.73, None)
