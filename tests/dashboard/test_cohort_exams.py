import numpy as np

from dashboard.views.cohort.selection import Side, listing
from dashboard.views.cohort.source import names
from tests.cohort.made_up import made_up


def test_an_exams_name_cannot_become_a_formula_in_the_grids_csv():
    evaluation = made_up()
    evaluation.exams.loc[0, "id"] = "site:=1+1"
    assert listing([Side("", "model", None, evaluation)], np.array([0]), ["AF"])["Exam"].tolist() == ["'=1+1"]


def test_two_models_never_share_a_name():
    for other in (made_up(20, model_sha256="1" * 64), made_up(20)):
        assert len(set(names([made_up(20), other]))) == 2
