from dashboard.viewer import Edit
from dashboard.views.session.reading import _save_mark
from lynx.review.store import Store
from tests.browser.reading import seeded
from tests.model.made_up import function_model
from tests.review.helpers import draft, join


def test_two_tabs_corrections_are_merged_unless_they_cannot_both_hold(tmp_path):
    store, model = Store(tmp_path / "reviews.sqlite"), function_model()
    person = join(store, seeded(store, "Tabs", "sinus", blind=False))

    def from_a_new_tab(**boundaries_ms):
        edit = Edit(repr(boundaries_ms), "corrections", {}, {"boundaries_ms": boundaries_ms})
        _save_mark(person, model, 1, edit)
        return draft(person, 1).corrections["boundaries_ms"]

    from_a_new_tab(qrs_offset=150)
    assert from_a_new_tab(qrs_onset=-60) == {"qrs_onset": -60, "qrs_offset": 150}
    assert from_a_new_tab(t_offset=120) == {"t_offset": 120}
