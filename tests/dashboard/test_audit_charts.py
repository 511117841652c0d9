import numpy as np
import pytest

from dashboard.views.audit.charts import CALLED, NOT_CALLED, Charts
from lynx.audit.scoring import Trial
from lynx.audit.sweeps import AXES, Sweep
from lynx.labels import Labels
from lynx.model.interface import Scores

LABELS = Labels(["MI"], {"MI": 0.2})
CHARTS = Charts(LABELS["MI"], advanced=False)


def scores(logit):
    return Scores(np.array([[logit]], float), LABELS)


def test_a_sweep_crosses_one_half_where_its_logit_crosses_zero_and_skips_what_is_infeasible():
    trials = {100: Trial(scores(-9)), 120: Trial(scores(1)), 140: Trial(None, "no")}
    sweep = Sweep("", LABELS, trials, {}, AXES["qrs"], None)
    curve, _ = CHARTS.sweep({"qrs": sweep}, scores(0), None).data
    drawn = ~np.isnan(curve.y)
    assert np.interp(0.5, curve.y[drawn], curve.x[drawn]) == pytest.approx(118, abs=0.1)
    assert curve.x[drawn].max() == 120


def test_bars_and_their_line_go_by_the_labels_own_threshold():
    figure = CHARTS.scores({"a": np.array([-1.0]), "b": np.array([-2.0]), "c": np.array([np.nan])})
    assert list(figure.data[0].marker.color) == [CALLED, NOT_CALLED, NOT_CALLED]
    assert figure.layout.shapes[0].x0 == 0.2
