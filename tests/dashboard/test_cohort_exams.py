import numpy as np

from dashboard.views.cohort.exams import Focus, _listing
from tests.cohort.made_up import made_up


def test_an_exams_name_cannot_become_a_formula_in_the_grids_csv():
    evaluation = made_up()
    evaluation.exams.loc[0, "id"] = "site:=1+1"
    assert _listing(Focus({"": evaluation}, "strict", "AF"), np.array([0]))["Exam"].tolist() == ["'=1+1"]
