from dataclasses import replace

import numpy as np
import pytest

from lynx.cohort import failures, slices
from tests.cohort.made_up import made_up, with_faulty_device, with_random_columns


def found_in(evaluation):
    return failures.search(evaluation, list(slices.columns(evaluation).values())).groups


def values(cells, title="x"):
    columns = slices.columns(made_up(len(cells), refused=0, columns={"x": cells}))
    return title in columns and {value: len(columns[title].rows(value)) for value in columns[title].values}


def test_every_column_shares_out_the_exams():
    evaluation = with_faulty_device(600)
    evaluation.exams["alerts"] = (
        evaluation.exams["id"].map({"ptbxl:20": "flutter\npause"}).fillna("").astype("category")
    )
    columns = slices.columns(evaluation)
    assert {"device", "taken, by month", "weight, in bands", "sex", "age", "PR"} <= columns.keys()
    assert [columns["Alert"].rows(name).tolist() for name in ("Flutter", "Pause")] == [[20], [20]]
    for title in columns.keys() - {"Alert", "Reference label"}:
        assert (columns[title].members.sum(axis=1) == 1).all(), title
    ages = evaluation.exams["age_years"][columns["age"].rows("40-59")]
    assert (ages.min(), ages.max()) == (40, 59)


@pytest.mark.parametrize(
    "dates",
    [
        ["2024-03-01 09:17:34", "2024-11-25T10:00:00+01:00"],
        ["20240301", "20241125"],
        ["2024/3/1", "2024/11/25"],
        ["01/03/2024", "25/11/2024"],
        ["3/1/24 9:17", "11/25/24 10:00"],
        ["01.03.2024", "05.11.2024"],
    ],
)
def test_dates_are_sliced_by_period(dates):
    assert values([*dates, None], "x, by month") == {"2024-03": 1, "2024-11": 1, "unknown": 1}
    assert list(values(dates, "x, by quarter")) == ["2024 Q1", "2024 Q4"]


def test_a_month_that_could_be_the_day_is_not_guessed():
    dates = ["01/03/2024", "05/11/2025"]
    assert not values(dates, "x, by month") and list(values(dates, "x, by year")) == ["2024", "2025"]


def test_codes_stay_apart_in_their_order_and_names_are_not_listed():
    assert list(values([str(k % 30) for k in range(90)])) == [str(k) for k in range(30)]
    assert not values([f"Patient {k}" for k in range(90)])
    assert list(values([f"{k},5" for k in range(100)], "x, in bands").values()) == [20] * 5


def test_a_group_without_a_positive_has_no_f1():
    evaluation = made_up(noise=3)
    found = slices.figures(evaluation, "AF", np.flatnonzero(evaluation.of("AF")[0] == 0))
    assert found["fp"] and np.isnan([found["f1"], found["sensitivity"].value]).all()


@pytest.mark.parametrize("seed", range(3))
def test_a_faulty_device_is_found_and_not_the_ward_that_has_it(seed):
    evaluation = with_faulty_device(seed=seed)
    (group,) = found_in(evaluation)
    found = group.to_dict()
    assert [found[key] for key in ("label", "column", "value", "and", "kind")] == [
        "AF",
        "device",
        "Cart C",
        None,
        "missed",
    ]
    truth, _, calls = evaluation.of("AF")
    own = (evaluation.columns["device"] == "Cart C").to_numpy() & (truth == 1) & evaluation.scored
    assert (
        group.error_rows.tolist() == np.flatnonzero(own & (calls == 0)).tolist()
        and found["exams"] == own.sum()
    )


def test_a_device_that_harms_every_label_a_little_or_yields_no_score_is_found():
    evaluation = with_faulty_device(800, missed=0, noise=0.5)
    device, random = evaluation.columns["device"].to_numpy(), np.random.default_rng(99)
    evaluation.probabilities[(device == "Cart B")[:, None] & (random.random((800, 6)) < 0.2)] *= 0.1
    evaluation.exams.loc[(device == "Cart D") & (random.random(800) < 0.5), "refusal"] = "Cannot score."
    found = {(x.slices[0].value, x.kind, x.all_labels) for x in found_in(replace(evaluation))}
    assert found - {("Cart B", "missed", False)} == {("Cart B", "missed", True), ("Cart D", "refused", True)}


def test_a_device_that_causes_a_few_misses_and_a_few_false_calls_is_found():
    rows = np.arange(240)
    evaluation = made_up(240, noise=0, refused=0, labels=["MI", "AF"], columns={"device": rows // 80})
    evaluation.exams["patient"] = evaluation.exams["id"]
    truth = evaluation.reference
    for reference in (0, 1):
        own, others = (np.flatnonzero((truth[:, 0] == reference) & x) for x in (rows < 80, rows >= 80))
        wrong = [*own[:6], *others[:1]]
        evaluation.probabilities[wrong, 0] = 1 - reference
    assert [(x.slices[0].value, x.kind, len(x.error_rows)) for x in found_in(evaluation)] == [
        ("0", "either", 12)
    ]


def test_a_fault_of_two_columns_together_is_found():
    evaluation = with_faulty_device(3000, missed=0)
    both = (evaluation.columns["device"] == "Cart B") & (evaluation.columns["shift"] == "night")
    evaluation.probabilities[both.to_numpy() & evaluation.scored, 0] = 0.9
    named = [{part.value for part in group.slices} for group in found_in(evaluation)]
    assert {"Cart B", "night"} in named and all(values <= {"Cart B", "night"} for values in named)


def test_random_columns_are_reported_in_at_most_one_run_of_twenty():
    assert sum(bool(found_in(with_random_columns(seed))) for seed in range(20)) <= 1
