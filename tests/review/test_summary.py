import csv
import io

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from lynx.labels import LABELS
from lynx.review import conclusions, export, ruling, worklist
from lynx.review.names import Reader
from lynx.review.record import Assessment
from lynx.review.session import Candidate
from lynx.review.summary import BLIND, FINAL, Change, summarise
from tests.review.helpers import (
    MAKER,
    MODEL_SHA,
    PACED,
    PAUSE,
    amend,
    calls,
    complete,
    draft,
    enter,
    join,
    large_session,
    make_session,
    noise,
    put,
    read,
)


def rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


@pytest.fixture
def adjudicator(store):
    """1 is agreed, the readers differ on 2, one is unsure on 3, the model differs on 4, 5 is unreadable."""
    session = make_session(store, 5)
    a, b, c = (join(store, session, f"Reader {letter}") for letter in "ABC")
    for person in (a, b):
        complete(person, 1, read("RBBB"), calls("RBBB"))
        complete(person, 4, read(), calls("LBBB", flags=["LBBB with a narrow QRS."]))
        complete(person, 5, read(unreadable=True), Assessment(MODEL_SHA, "test", None, refusal="Too noisy."))
    complete(a, 2, read(), calls("AF"), final=read("AF", reasons={"AF": "right"}))
    complete(b, 2, read(), calls("AF"))
    complete(a, 3, read("SB"), calls("SB"))
    complete(b, 3, read(unsure=["SB"]), calls("SB"))
    c.oversee()
    for exam in a.worklist():
        put(store, session, exam.number, exam.model)
    return c


def numbers(exams):
    return [exam.number for exam in exams]


def test_disputed_exams_go_to_the_adjudicator_with_the_disputed_label_open(adjudicator):
    assert numbers(worklist.select(adjudicator.worklist(), disagreements=[worklist.UNSETTLED])) == [2, 3, 4]
    assert draft(adjudicator, 2) == read(unsure=["AF"])
    assert draft(adjudicator, 1) == read("RBBB")


def test_labels_come_from_the_adjudicator_or_from_agreement_and_never_from_doubt(adjudicator):
    complete(adjudicator, 2, read("AF"), calls("AF"))
    labels = [exam.conclusion for exam in adjudicator.worklist()]
    assert labels[:2] == [read("RBBB").answers, read("AF").answers]
    assert labels[2:] == [read(unsure=["SB"]).answers, read().answers, {}]


def test_a_ruling_settles_nothing_while_it_is_unsure_or_after_a_reader_amends(store, adjudicator):
    def state():
        exam = adjudicator.exam(2)
        assert ruling.settled(exam.reviews) != exam.needs_adjudication
        return exam.needs_adjudication, exam.conclusion.get("AF"), 2 in adjudicator.finished_numbers()

    complete(adjudicator, 2, read(unsure=["AF"]), calls("AF"))
    assert state() == (True, None, True)
    amend(adjudicator, 2, read("AF"))
    assert state() == (False, True, True)
    amend(join(store, adjudicator.session), 2, read("ST"))
    assert state() == (True, None, False)
    amend(adjudicator, 2, read("AF"))
    complete(join(store, adjudicator.session, "Reader D"), 2, read("AF"), calls("AF"))
    assert state() == (False, True, True)
    complete(join(store, adjudicator.session, "Reader E"), 2, read(), calls("AF"))
    assert state() == (True, None, False)


def test_an_amendment_after_seeing_the_others_is_marked_and_leaves_their_kappa_alone(store, adjudicator):
    def between_readers():
        summary = summarise(adjudicator.worklist(), LABELS)
        found = {
            row.label: row.kappa
            for row in summary.agreement
            if (row.second, row.stage) == ("Reader B", FINAL)
        }
        return found["AF"], found["SB"], summary.informed

    b = join(store, adjudicator.session, "Reader B")
    amend(b, 3, read("SB"))
    b.oversee()
    amend(b, 2, read("AF"))
    assert between_readers() == (0, 1, 1)
    table = rows(export.reads_csv(adjudicator.worklist(), LABELS))
    marked = [(row["exam"], row["reader"], row["kind"]) for row in table if row["after_seeing_others"] == "1"]
    assert marked == [("2", "Reader B", "amendment")]


def test_conclusions_come_from_blind_sessions_and_not_to_a_reader_who_is_midway(store, adjudicator):
    complete(join(store, make_session(store, blind=False)), 1, read("AF"), calls())
    hashes = [noise(n).sha256 for n in (0, 1, 4)]
    open_af = read(unsure=["AF"]).answers
    expected = {adjudicator.session: {hashes[0]: read("RBBB").answers, hashes[1]: open_af}}
    assert conclusions(hashes) == conclusions(hashes, store, Reader("Reader A")) == expected
    enter(join(store, adjudicator.session, "Reader D"), 1, read("SB"))
    assert conclusions(hashes, store, Reader("Reader D")) == {}


def test_alerts_and_urgent_marks_lead_the_worklist_and_reach_the_tables(store):
    session = make_session(store, 4, blind=False)
    person, paused = join(store, session), calls(withheld=["SB"], alerts=[PAUSE])
    put(store, session, 2, calls(alerts=[PACED]))
    complete(person, 3, read(other=["higher_block", "paced"]), paused)
    complete(person, 4, read(urgent=True), calls())
    exams = person.worklist()
    assert numbers(worklist.ordered(exams, next(iter(worklist.ORDERS)), LABELS)) == [3, 4, 2, 1]
    assert numbers(worklist.select(exams, warnings=["Urgent"])) == [3, 4]
    alerted, marked = rows(export.reads_csv(exams, LABELS))
    assert (alerted["alerts"], alerted["other_findings"], marked["urgent"]) == (
        "pause",
        "paced; higher_block",
        "1",
    )
    assert (alerted["model_SB"], alerted["model_calls"]) == ("0.9", "")
    assert PAUSE["text"] in alerted["model_withheld"]
    compared = {row.label: row.exams for row in summarise(exams, LABELS).agreement if row.first == "Reader A"}
    assert (compared["SB"], compared["AF"]) == (1, 2)


@pytest.mark.parametrize("labels", [["MI"], ["note", "=1+1", "AF"], [f"L{n}" for n in range(30, 0, -1)]])
def test_a_session_takes_any_labels(store, labels):
    session, (first, *_) = make_session(store, 2, labels=labels), labels
    for name, number, present in (("A", 1, [first]), ("A", 2, []), ("B", 1, [first]), ("B", 2, [first])):
        said = read(*present, labels=labels, note="A note")
        complete(join(store, session, name), number, said, calls(first, labels=labels))
    (adjudicator := join(store, session, "C")).oversee()
    exams = adjudicator.worklist()
    assert list(adjudicator.session.labels) == labels
    assert [exam.needs_adjudication for exam in exams] == [False, True]
    assert draft(adjudicator, 2) == read(unsure=[first], labels=labels)
    tables = {name: rows(content) for name, content in export.tables(exams, labels).items()}
    assert (tables["reads.csv"][0][first], tables["reads.csv"][0][f"model_{first}"]) == ("present", "0.9")
    assert "A note" in tables["reads.csv"][0].values()
    assert not [column for column in tables["reads.csv"][0] if column.startswith("=")]
    assert [row["label"].lstrip("'") for row in tables["agreement.csv"][: len(labels)]] == labels


def test_errors_are_counted_by_who_made_them_and_by_class(adjudicator):
    stale = {"SB": {"Reader A": "noise"}}  # classed, and then no longer an error
    complete(adjudicator, 2, read("AF", errors={"AF": {"Reader A": "attention"}} | stale), calls("AF"))
    complete(adjudicator, 4, read(errors={"LBBB": {"Model": "measurement"}}), calls("LBBB"))
    exams = adjudicator.worklist()
    summary = summarise(exams, LABELS)
    assert summary.errors == {
        "Model": {"measurement": 1},
        "Reader A": {"attention": 1},
        "Reader B": {"unclassed": 1},
    }
    assert summary.adjudicated == 2
    assert [row["errors"] for row in rows(export.reads_csv(exams, LABELS)) if row["errors"]] == [
        "Reader A, AF: attention",
        "Model, LBBB: measurement",
    ]


def test_agreement_with_the_conclusion_waits_for_every_dispute_and_covers_every_exam(adjudicator):
    def exams_compared():
        found = summarise(adjudicator.worklist(), LABELS).agreement
        return {row.exams for row in found if (row.second, row.label) == ("Conclusion", "AF")}

    for number in (2, 3):
        complete(adjudicator, number, read(), calls())
    assert exams_compared() == set()
    complete(adjudicator, 4, read(), calls())
    assert exams_compared() == {4}


def test_changes_after_the_reveal_and_tallies(adjudicator):
    summary = summarise(adjudicator.worklist(), LABELS)
    assert summary.changes == [Change("Reader A", 2, "AF", "absent", "present", towards_model=True)]
    tallies = [
        (t.signed, t.blind, t.changed, t.unsure, t.unreadable, t.reasons_right) for t in summary.readers
    ]
    assert tallies == [(5, 5, 1, 0, 1, 1), (5, 5, 0, 1, 1, 0)]


def test_unsure_unreadable_and_unscored_count_as_no_answer(adjudicator):
    found = {
        (r.first, r.second, r.stage, r.label): r for r in summarise(adjudicator.worklist(), LABELS).agreement
    }
    assert found["Reader A", "Reader B", FINAL, "SB"].exams == 3
    assert found["Reader A", "Model", FINAL, "AF"].exams == 4
    assert found["Reader A", "Reader B", BLIND, "ST"].kappa is None


def test_kappa_equals_scikit_learns(store):
    rng = np.random.default_rng(0)
    truth = rng.random(16) < 0.5
    blind_a, final_a, b, model = truth ^ (rng.random((4, 16)) < 0.25)
    session = make_session(store, 16, references=[{"AF": bool(yes)} for yes in truth])
    people = [join(store, session, name) for name in ("Reader A", "Reader B")]
    for n in range(16):
        first, final, other, called = (["AF"] * int(side[n]) for side in (blind_a, final_a, b, model))
        complete(people[0], n + 1, read(*first), calls(*called), read(*final))
        complete(people[1], n + 1, read(*other), calls(*called))
    people[0].oversee()
    found = {
        (r.first, r.second, r.stage): r
        for r in summarise(people[0].worklist(), LABELS).agreement
        if r.label == "AF"
    }
    for key, (first, second) in {
        ("Reader A", "Reader B", BLIND): (blind_a, b),
        ("Reader A", "Reader B", FINAL): (final_a, b),
        ("Reader A", "Model", BLIND): (blind_a, model),
        ("Reader B", "Reference", FINAL): (b, truth),
        ("Model", "Reference", ""): (model, truth),
    }.items():
        assert found[key].kappa == pytest.approx(cohen_kappa_score(first, second))
        assert (found[key].only_first, found[key].exams) == ((first & ~second).sum(), 16)


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1+1", " \r=1+1"])
def test_no_cell_of_an_export_is_a_formula(store, text):
    session = store.create_session(
        "S", MAKER, [Candidate(text, exam=join(store, make_session(store)).recording(1))], True
    )
    person = join(store, session, text)
    complete(person, 1, read(note=text), calls())
    enter(person, 1, read("AF"))
    person.sign(1, "t", read("AF"), calls(), text)
    tables = export.tables(person.worklist(), LABELS, file_names=True)
    cells = [cell for table in tables.values() for row in rows(table) for cell in row.values()]
    assert not [cell for cell in cells if cell.strip().startswith(("=", "+", "-", "@"))]
    assert rows(tables["reads.csv"])[0]["note"] == f"'{text}"


def test_the_reads_table_keeps_every_read_and_any_script(store):
    person, note = join(store, make_session(store), "Читатель А"), 'Não há onda P, "zażółć";\nвторая строка'
    complete(person, 2, read(unsure=["AF"]), calls("AF"), read("AF", note=note))
    first, final = rows(export.reads_csv(person.worklist(), LABELS))
    assert (first["kind"], first["AF"], first["in_force"]) == ("first", "unsure", "0")
    assert (final["exam"], final["AF"], final["in_force"], final["model_AF"]) == ("2", "present", "1", "0.9")
    assert (final["reader"], final["name_from"], final["note"]) == ("Читатель А", "self-declared", note)


def test_a_worklist_of_2000_filters_and_sorts(store):
    person = join(store, large_session(store))
    exams = person.worklist()
    assert numbers(worklist.select(exams, statuses=["Unread"])) == list(range(501, 2001))
    assert numbers(worklist.select(exams, labels=["1dAVb"], warnings=["Audit flag"])) == list(
        range(30, 2001, 30)
    )
    assert numbers(worklist.select(exams, disagreements=["Reader and model"])) == list(range(1, 501))
    tops = {order: numbers(worklist.ordered(exams, order, LABELS))[:2] for order in worklist.ORDERS}
    assert tops == {
        "Alerts first": [1, 2],
        "Number": [1, 2],
        "Status": [501, 502],
        "Label": [6, 12],
        "Disagreement": [1, 2],
        "Audit flag": [10, 20],
    }
    assert worklist.next_unsigned(numbers(exams), 2000, person.signed_numbers()) == 501
    assert summarise(exams, LABELS).readers[0].signed == 500
