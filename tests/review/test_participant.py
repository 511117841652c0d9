import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lynx.exam import CartMeasurements
from lynx.labels import LABELS
from lynx.review import export, merge, worklist
from lynx.review.names import Reader, Refused
from lynx.review.participant import Participant
from lynx.review.record import MAX_NOTE_CHARS, OTHER_FINDINGS, VERDICTS, Read, Review, Signed
from lynx.review.session import Candidate, SessionModel
from lynx.review.store import Store
from tests.review.helpers import (
    MAKER,
    PACED,
    PAUSE,
    calls,
    complete,
    draft,
    enter,
    join,
    make_session,
    mark,
    noise,
    put,
    read,
)

CALIPER = {"id": "c1", "lead": "II", "start_s": 1.0, "end_s": 1.2}


@pytest.fixture
def person(store):
    return join(store, make_session(store))


def everything_shown(person):
    exams = person.worklist()
    lists = [worklist.ordered(exams, order, LABELS) for order in worklist.ORDERS]
    lists += [worklist.select(exams, labels=[label]) for label in LABELS]
    lists += [worklist.select(exams, warnings=[warning]) for warning in worklist.WARNINGS]
    return exams, lists, export.tables(exams, LABELS, True), [person.open(n)[1].to_dict() for n in (1, 2, 3)]


def test_a_blind_session_looks_the_same_whatever_model_alerts_cart_reference_and_others_say(store):
    views = []
    for number, label in enumerate(("AF", "RBBB"), 2):
        told = {
            "name": label,
            "study_code": label,
            "cart_statements": (label,),
            "cart": CartMeasurements(number),
        }
        candidates = [Candidate(label, {}, {label: True}, exam=replace(noise(n), **told)) for n in range(3)]
        session = store.create_session("Blind", MAKER, candidates, True)
        put(store, session, number, calls(label, flags=[label], withheld=["SB"], alerts=[PAUSE]))
        complete(join(store, session, "Reader B"), number, read(label, urgent=True), calls(label))
        enter(person := join(store, session), 1, read("SB"))
        views.append(everything_shown(person))
    assert views[0] == views[1]
    person.commit(1, "t", read("SB"), calls())
    assert person.open(1)[1].cart_statements == ("RBBB",)


def test_only_its_maker_deletes_a_session_and_other_peoples_reads_only_by_its_name(store, person):
    other = join(store, person.session, "Reader B")
    complete(other, 1, read("AF"), calls())
    other.oversee()
    for who, typed, cause in (
        (other, "Test", "who made"),
        (person, "", "type its"),
        (person, "test", "type its"),
    ):
        with pytest.raises(Refused, match=cause):
            who.delete(typed)
    assert other.exam(1).signed
    person.delete("Test")
    alone = join(store, make_session(store))
    complete(alone, 1, read(), calls())
    alone.delete()
    assert store.sessions() == []


def test_a_login_stays_one_reader_when_its_name_changes(store):
    session = make_session(store)
    before, after, namesake = (
        Participant(store, session.id, Reader(name, verified=True))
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
        (read("AF"), calls("AF", alerts=[PAUSE]), {}, False),
        (read(), calls(withheld=["SB"], alerts=[PACED]), {}, False),
        (read("AF", other=["ischaemia"], urgent=True), calls("AF"), {}, True),
        (read(unreadable=True), replace(calls(), probabilities=None), {}, False),
    ],
)
def test_a_read_is_agreed_only_if_the_reveal_holds_nothing_to_think_about(
    store, first, seen, reference, agreed
):
    person = join(store, make_session(store, 1, references=[reference]))
    enter(person, 1, first)
    person.commit(1, "t", first, seen)
    assert person.exam(1).agreed == agreed


def test_committing_reveals_that_exam_to_that_reader_alone(store):
    session = make_session(store, references=[{"AF": True}] * 3)
    person = join(store, session)
    person.commit(2, "t", read(), calls("AF"))
    assert [exam.blind for exam in person.worklist()] == [True, False, True]
    exam = person.exam(2)
    assert (exam.file_name, exam.model.calls, exam.reference) == ("file-1.hea", ("AF",), {"AF": True})
    assert join(store, session, "Reader B").exam(2).blind


def test_both_reads_are_kept_and_amendments_are_appended(person):
    complete(person, 1, read(), calls("AF"), final=read("AF", reasons={"AF": "right"}))
    signed = person.exam(1).own.history
    enter(person, 1, read("AF", "RBBB"))
    assert person.exam(1).own.read.present == ("AF",)
    with pytest.raises(Refused, match="reason"):
        person.sign(1, "a", draft(person, 1), calls("AF"))
    person.sign(1, "b", draft(person, 1), calls("AF"), "Missed rSR'")
    review = person.exam(1).own
    assert review.history[:2] == signed
    assert [(s.kind, s.read.present) for s in review.history] == [
        ("first", ()),
        ("final", ("AF",)),
        ("amendment", ("RBBB", "AF")),
    ]
    assert review.intact
    assert review.latest.signal_sha256 == person.recording(1).sha256


def test_a_blind_exam_cannot_be_signed(person):
    with pytest.raises(Refused, match="blind"):
        person.sign(1, "t", read(), calls())


@pytest.mark.parametrize(
    "alter",
    [
        lambda history: history[1]["read"]["verdicts"].update(AF="absent"),
        lambda history: history[1].update(reader="Reader B"),
        lambda history: history[0].update(at="2020-01-01T00:00:00+00:00"),
        lambda history: history[1]["seen"].update(calls=[]),
        lambda history: history[1]["read"].update(urgent=True),
        lambda history: history[1].update(version=1),
        lambda history: history.pop(0),
    ],
)
def test_the_hashes_show_an_altered_history(person, alter):
    complete(person, 1, read("AF"), calls("AF"))
    stored = json.loads(json.dumps(person.exam(1).own.to_dict()))
    assert Review.from_dict(stored).intact
    alter(stored["history"])
    assert not Review.from_dict(stored).intact


def test_steps_that_are_sent_again_change_nothing(person):
    def send_all():
        person.edit(1, "1", read(), read("AF", note="one"))
        person.commit(1, "2", read("AF", note="one"), calls())
        person.edit(1, "3", read("AF", note="one"), read(note="two"))
        person.sign(1, "4", read(note="two"), calls())
        return person.exam(1).own

    assert send_all() == send_all()
    assert len(person.exam(1).own.history) == 2


def test_two_tabs_keep_both_their_changes(person):
    person.edit(1, "a", read(), read("AF", note="from one tab", other=["paced"]))
    mark(person, 1, calipers=[CALIPER])
    person.edit(1, "b", read(), read("RBBB", note="from the other", other=["flutter"], urgent=True))
    person.edit(1, "c", read(note="from one tab"), read(note="from one tab, continued"))
    note = "from one tab, continued / from the other"
    both = read("AF", "RBBB", note=note, calipers=[CALIPER], other=["paced", "flutter"], urgent=True)
    assert draft(person, 1) == both


def test_unreadable_and_a_finding_clear_each_other_even_from_two_tabs(person):
    person.edit(1, "a", read(), read(unreadable=True))
    person.edit(1, "b", read(), read("AF"))
    assert draft(person, 1) == read("AF")
    person.edit(1, "c", read(), read(unreadable=True))
    assert draft(person, 1) == read(unreadable=True)


def test_an_amendments_reason_is_kept_while_it_is_typed_and_is_enough_by_itself(person):
    complete(person, 1, read("AF"), calls())
    person.edit_reason(1, "a", "", "Checked again")
    assert (person.exam(1).own.reason, person.exam(1).status) == ("Checked again", "Unsigned changes")
    person.sign(1, "b", read("AF"), calls(), "Checked again")
    exam = person.exam(1)
    assert (exam.status, exam.own.latest.reason, exam.own.reason) == ("Amended", "Checked again", "")


def test_marks_are_signed_with_the_read_and_later_ones_are_unsigned_changes(person):
    corrections = {"boundaries_ms": {"qrs_offset": 72.0}}
    mark(person, 1, corrections=corrections)
    complete(person, 1, read(), calls())
    mark(person, 1, calipers=[CALIPER])
    exam = person.exam(1)
    assert (exam.status, exam.own.as_signed().draft) == ("Unsigned changes", read(corrections=corrections))
    person.discard(1, "t")
    assert (person.exam(1).status, draft(person, 1)) == ("Signed", read(corrections=corrections))


@pytest.mark.parametrize(("heeded", "urgent"), [(True, False), (False, True)])
def test_an_urgent_alert_must_be_heeded_before_the_signature(store, heeded, urgent):
    person = join(store, make_session(store, blind=False))
    person.sign(2, "a", read(), calls(alerts=[PACED]))
    with pytest.raises(Refused):
        person.sign(1, "b", read(), calls(alerts=[PAUSE]))
    enter(person, 1, read(urgent=urgent))
    person.sign(1, "c", read(urgent=urgent), calls(alerts=[PAUSE]), heeded=heeded)
    assert person.signed_numbers() == {1, 2}


def test_what_a_signature_hashes_is_pinned_for_each_version():
    """If this fails after a field was added, add it to `_ADDED_IN` under a new version."""
    first = Signed(
        "final", read("AF"), "A", False, "reader", "2027-01-01T00:00:00+00:00", "b" * 64, calls("AF")
    )
    second = replace(first, version=2)
    assert [signed.content_sha256()[:16] for signed in (first, second)] == [
        "ae80592e585bdd63",
        "b22e9eaa536167dc",
    ]
    assert replace(first, read=read("AF", urgent=True)).content_sha256() != first.content_sha256()


def test_a_tab_cannot_commit_changes_that_it_has_not_shown(person):
    person.edit(1, "a", read(), read("AF"))
    with pytest.raises(Refused, match="another tab"):
        person.commit(1, "b", read(), calls())
    assert person.exam(1).blind


def test_a_stale_tab_replaces_no_signature_and_loses_no_entry(person):
    complete(person, 1, read("AF"), calls("AF"))
    history = person.exam(1).own.history
    person.edit(1, "a", read(), read("LBBB", note="late"))
    with pytest.raises(Refused, match="another tab"):
        person.commit(1, "b", read("LBBB", note="late"), calls("AF"))
    assert person.exam(1).own.history == history
    assert draft(person, 1) == read("AF", "LBBB", note="late")


def test_simultaneous_saves_are_all_kept(person):
    def add(n):
        Participant(Store(), person.session.id, person.reader).change_draft(
            1, str(n), lambda stored: replace(stored, calipers=[*stored.calipers, {"id": n}])
        )

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(20)))
    assert sorted(caliper["id"] for caliper in draft(person, 1).calipers) == list(range(20))


reads = st.builds(
    Read,
    verdicts=st.fixed_dictionaries(dict.fromkeys(LABELS, st.sampled_from(VERDICTS))),
    reasons=st.dictionaries(st.sampled_from(LABELS), st.just("wrong")),
    unreadable=st.booleans(),
    note=st.text(max_size=4),
    urgent=st.booleans(),
    other=st.lists(st.sampled_from(list(OTHER_FINDINGS))),
    errors=st.sampled_from([{}, {"AF": {"Model": "noise"}}, {"SB": {"Reader A": "attention"}}]),
).map(lambda one: replace(one, verdicts=read().verdicts) if one.unreadable else one)


@given(reads, reads, reads)
def test_merging(stored, before, after):
    assert merge.opinion(before, before, after) == after
    assert merge.opinion(stored, before, before) == stored
    assert after.note == before.note or after.note in merge.opinion(stored, before, after).note


def test_readers_see_each_other_only_after_choosing_to_and_only_what_is_signed(store):
    session = make_session(store)
    a, b = join(store, session), join(store, session, "Reader B")
    for number in (1, 2):
        complete(a, number, read("AF"), calls())
    a.commit(3, "t", read(), calls())
    complete(b, 1, read(), calls())
    b.commit(2, "t", read(), calls())
    assert not any(exam.others for exam in b.worklist())
    b.oversee()
    assert [(exam.role, len(exam.others)) for exam in b.worklist()] == [
        ("reader", 1),
        ("reader", 0),
        ("adjudicator", 0),
    ]
    with pytest.raises(Refused):
        b.commit(3, "u", read(), calls())


def test_a_review_says_when_the_model_is_not_the_one_that_was_seen(store):
    session = make_session(store)
    complete(join(store, session), 1, read(), calls("AF"))
    store.set_model(session.id, SessionModel(sha256="b" * 64))
    put(store, store.session(session.id), 1, calls("SB", model="b" * 64))
    exam = join(store, session).exam(1)
    assert exam.model.calls == ("AF",)
    assert exam.own.model_change("a" * 64) is None
    assert all(
        part in exam.own.model_change("b" * 64) for part in ("aaaaaaaa", "Atrial fibrillation", "bbbbbbbb")
    )


def test_a_name_typed_again_is_the_same_reader(store):
    session = make_session(store)
    complete(join(store, session, "Czytelnik Ż"), 1, read(), calls())
    again = join(store, session, " czytelnik  z\u0307 ")
    assert (again.reader.name, again.signed_numbers()) == ("Czytelnik Ż", {1})


def test_a_persian_name_keeps_its_joiner_and_is_the_same_reader_without():
    name = "علی\u200cرضا"
    assert (Reader(name).name, Reader(name).key) == (name, Reader(name.replace("\u200c", "")).key)


@pytest.mark.parametrize(
    "name", ["", "  ", "\u200c", "mo\u200ddel", "a\u202eb", "Reference", "x" * 201, "a\x00b"]
)
def test_unusable_names_are_refused(name):
    with pytest.raises(Refused):
        Reader(name)


def test_bad_entries_are_refused_and_lose_nothing(person):
    enter(person, 1, read("AF", note="'); DROP TABLE reviews; --"))
    kept = draft(person, 1)
    for bad in (
        lambda: person.edit(1, "a", kept, replace(kept, note="x" * (MAX_NOTE_CHARS + 1))),
        lambda: Read({"AF": "maybe"}),
        lambda: person.edit(1, "b", kept, read(labels=["MI"])),
        lambda: read(other=["sepsis"]),
        lambda: read(reasons={"AF": "maybe"}),
        lambda: read(errors={"AF": {"Model": "attention"}}),
        lambda: read(errors={"AF": {"Reader A": "unexplained"}}),
        lambda: person.exam(99),
    ):
        with pytest.raises(Refused):
            bad()
    assert draft(person, 1) == kept
