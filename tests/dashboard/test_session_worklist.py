import pytest

from dashboard.views.session.worklist import _reference
from lynx.labels import LABELS


@pytest.mark.parametrize(
    ("known", "shown"),
    [
        (dict.fromkeys(LABELS, False), "None of the six"),
        (dict.fromkeys(LABELS[:4], False), "None of the 4 known"),
        ({"RBBB": True, "AF": False}, "RBBB"),
        ({}, ""),
    ],
)
def test_a_label_that_the_reference_leaves_open_is_not_called_absent(known, shown):
    assert _reference(known) == shown
