"""Edits from several tabs, in any order and sent more than once, lose nothing."""

from functools import reduce
from itertools import permutations

from dashboard.viewer import Edit, Marks

SLOW = {"heart_rate": 40}


def after(marks, edits):
    return reduce(lambda marks, edit: Edit("", *edit).apply(marks), edits, marks)


def test_two_tabs_keep_each_others_calipers():
    first, second, third = ({"id": name, "end_s": 1} for name in "abc")
    moved = first | {"end_s": 2}
    edits = [("calipers", first, moved), ("calipers", second, None), ("calipers", None, third)]
    for order in permutations(edits):
        assert after(Marks((first, second)), order * 2) == Marks((moved, third))


def test_a_caliper_keeps_its_probe_pinned():
    caliper = {"id": "a", "probe": SLOW}
    marks = after(Marks(), [("calipers", None, caliper), ("pins", SLOW, None)])
    assert marks == Marks((caliper,), (SLOW,))
    assert after(marks, [("calipers", caliper, None), ("pins", SLOW, None)]) == Marks()


def test_two_tabs_keep_each_others_corrections_and_undo_only_their_own():
    start = {"boundaries_ms": {"t_offset": 300}, "removed_s": [1]}
    one = {"boundaries_ms": {"t_offset": 320}, "removed_s": [1, 2]}
    other = {"boundaries_ms": {"t_offset": 300, "p_onset": None}}
    for order in permutations([("corrections", start, one), ("corrections", start, other)]):
        marks = after(Marks(corrections=start), order * 2)
        assert marks.corrections == {"boundaries_ms": {"t_offset": 320, "p_onset": None}, "removed_s": [2]}
        assert after(marks, [("corrections", one, start)]).corrections == other
