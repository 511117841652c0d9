import pytest

from dashboard.views.session.form import label_keys
from dashboard.views.session.worklist import row
from lynx.labels import LABELS, Labels
from lynx.review.record import Review
from lynx.review.session_exam import SessionExam
from tests.review.helpers import PAUSE, calls, read


@pytest.mark.parametrize(
    ("known", "shown"),
    [
        (dict.fromkeys(LABELS, False), "None of the 6"),
        (dict.fromkeys(LABELS[:4], False), "None of the 4 known"),
        ({"RBBB": True, "AF": False}, "RBBB"),
        ({}, ""),
    ],
)
def test_a_label_that_the_reference_leaves_open_is_not_called_absent(known, shown):
    assert row(SessionExam(1, False, "reader", None, reference=known), Labels())["Reference"] == shown


def test_alerts_come_first_and_a_withheld_call_has_its_score_and_reason():
    model, own = calls(withheld=["SB"], alerts=[PAUSE]), Review("A", "reader", read(urgent=True))
    cells = row(SessionExam(1, False, "reader", own, model=model, alerts=model.alerts), Labels())
    assert list(cells.values())[:2] == [1, ["URGENT", "Pause"]]
    assert "90%" in cells["Withheld"] and PAUSE["text"] in cells["Withheld"]
    assert "brady" not in cells["Model"]


@pytest.mark.parametrize("count", [1, 6, 9, 10, 30])
def test_every_label_has_keys_that_begin_no_other_labels(count):
    labels = Labels(f"L{n}" for n in range(count))
    keys, _ = label_keys(labels)
    assert list(keys.values()) == [[label] for label in labels]
    assert not any(one != other and other.startswith(one) for one in keys for other in keys)
