import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lynx.labels import LABELS
from lynx.review import export, worklist
from lynx.review.desk import Desk
from lynx.review.merge import merged
from lynx.review.names import Reader, Refused
from lynx.review.record import MAX_NOTE_CHARS, VERDICTS, Read, Review
from lynx.review.store import Store
from tests.review.helpers import calls, complete, desk_of, draft, enter, make_session, read

CALIPER = {"id": "c1", "lead": "II", "start_s": 1.0, "end_s": 1.2}


@pytest.fixture
def desk(store):
    return desk_of(store, make_session(store))


def everything_shown(desk):
    files = desk.worklist()
    lists = [worklist.select(files, order=order) for order in worklist.ORDERS]
    lists += [worklist.select(files, labels=[label]) for label in LABELS] + [
        worklist.select(files, flagged=True)
    ]
    return files, lists, export.tables(files), [desk.exam(file).name for file in files]


def test_a_blind_session_looks_the_same_whatever_the_model_the_reference_and_others_say(store):
    views = []
    for label in ("AF", "RBBB"):
        session = make_session(store, references=[{label: True}, {}, {label: False}])
        for item, found in zip(store.items(session.id), (calls(label, flags=[label]), calls()), strict=False):
            store.put_assessment(item.id, found)
        complete(desk_of(store, session, "Reader B"), 1, read(label), calls(label))
        desk = desk_of(store, session)
        enter(desk, 1, read("SB"))
        views.append(everything_shown(desk))
    assert views[0] == views[1]
    assert "file-" not in repr(views[0])


def test_only_its_maker_deletes_a_session_and_other_peoples_reads_only_by_its_name(store, desk):
    other = desk_of(store, desk.session, "Reader B")
    complete(other, 1, read("AF"), calls())
    other.oversee()
    for person, typed, cause in (
        (other, "Test", "who made"),
        (desk, "", "type its"),
        (desk, "test", "type its"),
    ):
        with pytest.raises(Refused, match=cause):
            person.delete(typed)
    assert other.file(1).signed
    desk.delete("Test")
    alone = desk_of(store, make_session(store))
    complete(alone, 1, read(), calls())
    alone.delete()
    assert store.sessions() == []


def test_a_login_stays_one_reader_when_its_name_changes(store):
    session = make_session(store)
    before, after, namesake = (
        Desk(store, session.id, Reader(name, verified=True), "")
        for name in ("Ana (a@example.org)", "Ana (Dr) Reis (a@example.org)", "Ana (b@example.org)")
    )
    complete(before, 1, read("AF"), calls())
    assert (after.signed_numbers(), namesake.signed_numbers()) == ({1}, set())


@pytest.mark.parametrize(
    ("first", "seen", "reference", "agreed"),
    [
        (read("AF"), calls("AF"), {"AF": True}, True),
        (read("AF"), calls(), {}, False),
        (read("AF", unsure=["SB"]), calls("AF"), {}, False),
        (read("AF"), calls("AF", flags=["A flag."]), {}, False),
        (read("AF"), calls("AF"), {"AF": False}, False),
        (read(unreadable=True), replace(calls(), probabilities=None), {}, False),
    ],
)
def test_a_read_is_agreed_only_if_the_reveal_holds_nothing_to_think_about(
    store, first, seen, reference, agreed
):
    desk = desk_of(store, make_session(store, 1, references=[reference]))
    enter(desk, 1, first)
    desk.commit(1, "t", first, seen)
    assert desk.file(1).agreed == agreed


def test_committing_reveals_that_exam_to_that_reader_alone(store):
    session = make_session(store, references=[{"AF": True}] * 3)
    desk = desk_of(store, session)
    desk.commit(2, "t", Read(), calls("AF"))
    assert [file.blind for file in desk.worklist()] == [True, False, True]
    file = desk.file(2)
    assert (file.name, file.model.calls, file.reference) == ("file-1.hea", ("AF",), {"AF": True})
    assert desk_of(store, session, "Reader B").file(2).blind


def test_both_reads_are_kept_and_amendments_are_appended(desk):
    complete(desk, 1, read(), calls("AF"), final=read("AF", reasons={"AF": "right"}))
    signed = desk.file(1).own.history
    enter(desk, 1, read("AF", "RBBB"))
    assert desk.file(1).own.read.present == ("AF",)
    with pytest.raises(Refused, match="reason"):
        desk.sign(1, "a", draft(desk, 1), calls("AF"))
    desk.sign(1, "b", draft(desk, 1), calls("AF"), "Missed rSR'")
    review = desk.file(1).own
    assert review.history[:2] == signed
    assert [(s.kind, s.read.present) for s in review.history] == [
        ("first", ()),
        ("final", ("AF",)),
        ("amendment", ("RBBB", "AF")),
    ]
    assert review.intact
    assert review.latest.signal_sha256 == desk.recording(1).sha256


def test_a_blind_exam_cannot_be_signed(desk):
    with pytest.raises(Refused, match="blind"):
        desk.sign(1, "t", Read(), calls())


@pytest.mark.parametrize(
    "alter",
    [
        lambda history: history[1]["read"]["verdicts"].update(AF="absent"),
        lambda history: history[1].update(reader="Reader B"),
        lambda history: history[0].update(at="2020-01-01T00:00:00+00:00"),
        lambda history: history[1]["seen"].update(calls=[]),
        lambda history: history.pop(0),
    ],
)
def test_the_hashes_show_an_altered_history(desk, alter):
    complete(desk, 1, read("AF"), calls("AF"))
    stored = json.loads(json.dumps(desk.file(1).own.to_dict()))
    assert Review.from_dict(stored).intact
    alter(stored["history"])
    assert not Review.from_dict(stored).intact


def test_steps_that_are_sent_again_change_nothing(desk):
    def send_all():
        desk.edit(1, "1", Read(), read("AF", note="one"))
        desk.commit(1, "2", read("AF", note="one"), calls())
        desk.edit(1, "3", read("AF", note="one"), read(note="two"))
        desk.sign(1, "4", read(note="two"), calls())
        return desk.file(1).own

    assert send_all() == send_all()
    assert len(desk.file(1).own.history) == 2


def test_two_tabs_keep_both_their_changes(desk):
    desk.edit(1, "a", Read(), read("AF", note="from one tab", calipers=[CALIPER]))
    desk.edit(1, "b", Read(), read("RBBB", note="from the other", pins=[{"heart_rate": 45}]))
    desk.edit(1, "c", read(note="from one tab"), read(note="from one tab, continued"))
    note = "from one tab, continued / from the other"
    assert draft(desk, 1) == read("AF", "RBBB", note=note, calipers=[CALIPER], pins=[{"heart_rate": 45}])


def test_a_tab_cannot_commit_changes_that_it_has_not_shown(desk):
    desk.edit(1, "a", Read(), read("AF"))
    with pytest.raises(Refused, match="another tab"):
        desk.commit(1, "b", Read(), calls())
    assert desk.file(1).blind


def test_a_stale_tab_replaces_no_signature_and_loses_no_entry(desk):
    complete(desk, 1, read("AF"), calls("AF"))
    history = desk.file(1).own.history
    desk.edit(1, "a", Read(), read("LBBB", note="late"))
    with pytest.raises(Refused, match="another tab"):
        desk.commit(1, "b", read("LBBB", note="late"), calls("AF"))
    assert desk.file(1).own.history == history
    assert draft(desk, 1) == read("AF", "LBBB", note="late")


def test_simultaneous_saves_are_all_kept(desk):
    def add(n):
        Desk(Store(), desk.session.id, desk.reader, "").edit(1, str(n), Read(), Read(calipers=[{"id": n}]))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(20)))
    assert sorted(caliper["id"] for caliper in draft(desk, 1).calipers) == list(range(20))


reads = st.builds(
    Read,
    verdicts=st.fixed_dictionaries(dict.fromkeys(LABELS, st.sampled_from(VERDICTS))),
    reasons=st.dictionaries(st.sampled_from(LABELS), st.just("wrong")),
    unreadable=st.booleans(),
    note=st.text(max_size=4),
    calipers=st.sampled_from([(), (CALIPER,), (CALIPER | {"end_s": 2},)]),
    pins=st.sampled_from([(), ({"heart_rate": 45},), ({"delete": ["PR"]},)]),
    errors=st.sampled_from([{}, {"AF": {"Model": "noise"}}, {"SB": {"Reader A": "attention"}}]),
)


@given(reads, reads, reads)
def test_merging(stored, before, after):
    assert merged(before, before, after) == after
    assert merged(stored, before, before) == stored
    assert after.note == before.note or after.note in merged(stored, before, after).note


def test_readers_see_each_other_only_after_choosing_to_and_only_what_is_signed(store):
    session = make_session(store)
    a, b = desk_of(store, session), desk_of(store, session, "Reader B")
    for number in (1, 2):
        complete(a, number, read("AF"), calls())
    a.commit(3, "t", Read(), calls())
    complete(b, 1, read(), calls())
    b.commit(2, "t", Read(), calls())
    assert not any(file.others for file in b.worklist())
    b.oversee()
    assert [(file.role, len(file.others)) for file in b.worklist()] == [
        ("reader", 1),
        ("reader", 0),
        ("adjudicator", 0),
    ]
    with pytest.raises(Refused):
        b.commit(3, "u", Read(), calls())


def test_a_review_says_when_the_model_is_not_the_one_that_was_seen(store):
    session = make_session(store)
    complete(desk_of(store, session), 1, read(), calls("AF"))
    store.put_assessment(store.items(session.id)[0].id, calls("SB", model="b" * 64))
    file = desk_of(store, session, model="b" * 64).file(1)
    assert file.model.calls == ("AF",)
    assert file.own.model_change("a" * 64) is None
    assert all(
        part in file.own.model_change("b" * 64) for part in ("aaaaaaaa", "Atrial fibrillation", "bbbbbbbb")
    )


def test_a_name_typed_again_is_the_same_reader(store):
    session = make_session(store)
    complete(desk_of(store, session, "Czytelnik Ż"), 1, read(), calls())
    again = desk_of(store, session, " czytelnik  z\u0307 ")
    assert (again.reader.name, again.signed_numbers()) == ("Czytelnik Ż", {1})


@pytest.mark.parametrize("name", ["", "  ", "model", "Reference", "x" * 201, "a\x00b"])
def test_unusable_names_are_refused(name):
    with pytest.raises(Refused):
        Reader(name)


def test_bad_entries_are_refused_and_lose_nothing(desk):
    enter(desk, 1, read("AF", note="'); DROP TABLE reviews; --"))
    kept = draft(desk, 1)
    for bad in (
        lambda: desk.edit(1, "a", kept, replace(kept, note="x" * (MAX_NOTE_CHARS + 1))),
        lambda: Read({"AF": "maybe"}),
        lambda: read(reasons={"AF": "maybe"}),
        lambda: read(errors={"AF": {"Model": "attention"}}),
        lambda: read(errors={"AF": {"Reader A": "unexplained"}}),
        lambda: desk.file(99),
    ):
        with pytest.raises(Refused):
            bad()
    assert draft(desk, 1) == kept
