import csv
import io

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from lynx.review import export, worklist
from lynx.review.record import Assessment
from lynx.review.store import Candidate
from lynx.review.summary import BLIND, FINAL, Change, summarise
from tests.review.helpers import (
    MAKER,
    MODEL_SHA,
    calls,
    complete,
    desk_of,
    draft,
    enter,
    large_session,
    make_session,
    read,
)


def rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


@pytest.fixture
def adjudicator(store):
    """1 is agreed, the readers differ on 2, one is unsure on 3, the model differs on 4, 5 is unreadable."""
    session = make_session(store, 5)
    a, b, c = (desk_of(store, session, f"Reader {letter}") for letter in "ABC")
    for desk in (a, b):
        complete(desk, 1, read("RBBB"), calls("RBBB"))
        complete(desk, 4, read(), calls("LBBB", flags=["LBBB with a narrow QRS."]))
        complete(
            desk, 5, read("AF", unreadable=True), Assessment(MODEL_SHA, "test", None, refusal="Too noisy.")
        )
    complete(a, 2, read(), calls("AF"), final=read("AF", reasons={"AF": "right"}))
    complete(b, 2, read(), calls("AF"))
    complete(a, 3, read("SB"), calls("SB"))
    complete(b, 3, read(unsure=["SB"]), calls("SB"))
    c.oversee()
    for item, file in zip(store.items(session.id), a.worklist(), strict=True):
        store.put_assessment(item.id, file.model)
    return c


def numbers(files):
    return [file.number for file in files]


def test_disputed_exams_go_to_the_adjudicator_with_the_disputed_label_open(adjudicator):
    assert numbers(worklist.select(adjudicator.worklist(), disagreements=[worklist.UNSETTLED])) == [2, 3, 4]
    assert draft(adjudicator, 2) == read(unsure=["AF"])
    assert draft(adjudicator, 1) == read("RBBB")


def test_labels_come_from_the_adjudicator_or_from_agreement_and_never_from_doubt(adjudicator):
    complete(adjudicator, 2, read("AF"), calls("AF"))
    labels = [file.labels for file in adjudicator.worklist()]
    assert labels[:2] == [read("RBBB").answers, read("AF").answers]
    assert labels[2:] == [read(unsure=["SB"]).answers, read().answers, {}]


def test_errors_are_counted_by_party_and_class(adjudicator):
    stale = {"SB": {"Reader A": "noise"}}  # classed, and then no longer an error
    complete(adjudicator, 2, read("AF", errors={"AF": {"Reader A": "attention"}} | stale), calls("AF"))
    complete(adjudicator, 4, read(errors={"LBBB": {"Model": "measurement"}}), calls("LBBB"))
    files = adjudicator.worklist()
    summary = summarise(files)
    assert summary.errors == {
        "Model": {"measurement": 1},
        "Reader A": {"attention": 1},
        "Reader B": {"unclassed": 1},
    }
    assert summary.adjudicated == 2
    assert [row["errors"] for row in rows(export.reads_csv(files)) if row["errors"]] == [
        "Reader A, AF: attention",
        "Model, LBBB: measurement",
    ]


def test_agreement_with_the_conclusion_waits_for_every_dispute_and_covers_every_exam(adjudicator):
    def exams_compared():
        found = summarise(adjudicator.worklist()).agreement
        return {row.exams for row in found if (row.second, row.label) == ("Conclusion", "AF")}

    for number in (2, 3):
        complete(adjudicator, number, read(), calls())
    assert exams_compared() == set()
    complete(adjudicator, 4, read(), calls())
    assert exams_compared() == {4}


def test_changes_after_the_reveal_and_tallies(adjudicator):
    summary = summarise(adjudicator.worklist())
    assert summary.changes == [Change("Reader A", 2, "AF", "absent", "present", towards_model=True)]
    tallies = [
        (t.signed, t.blind, t.changed, t.unsure, t.unreadable, t.reasons_right) for t in summary.readers
    ]
    assert tallies == [(5, 5, 1, 0, 1, 1), (5, 5, 0, 1, 1, 0)]


def test_unsure_unreadable_and_unscored_count_as_no_answer(adjudicator):
    found = {(r.first, r.second, r.stage, r.label): r for r in summarise(adjudicator.worklist()).agreement}
    assert found["Reader A", "Reader B", FINAL, "SB"].exams == 3
    assert found["Reader A", "Model", FINAL, "AF"].exams == 4
    assert found["Reader A", "Reader B", BLIND, "ST"].kappa is None


def test_kappa_equals_scikit_learns(store):
    rng = np.random.default_rng(0)
    truth = rng.random(16) < 0.5
    blind_a, final_a, b, model = truth ^ (rng.random((4, 16)) < 0.25)
    session = make_session(store, 16, references=[{"AF": bool(yes)} for yes in truth])
    desks = [desk_of(store, session, name) for name in ("Reader A", "Reader B")]
    for n in range(16):
        first, final, other, called = (["AF"] * int(side[n]) for side in (blind_a, final_a, b, model))
        complete(desks[0], n + 1, read(*first), calls(*called), read(*final))
        complete(desks[1], n + 1, read(*other), calls(*called))
    desks[0].oversee()
    found = {
        (r.first, r.second, r.stage): r for r in summarise(desks[0].worklist()).agreement if r.label == "AF"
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
        "S", MAKER, [Candidate(text, exam=desk_of(store, make_session(store)).recording(1))], True
    )
    desk = desk_of(store, session, text)
    complete(desk, 1, read(note=text), calls())
    enter(desk, 1, read("AF"))
    desk.sign(1, "t", read("AF"), calls(), text)
    tables = export.tables(desk.worklist())
    cells = [cell for table in tables.values() for row in rows(table) for cell in row.values()]
    assert not [cell for cell in cells if cell.strip().startswith(("=", "+", "-", "@"))]
    assert rows(tables["reads.csv"])[0]["note"] == f"'{text}"


def test_the_reads_table_keeps_every_read_and_any_script(store):
    desk, note = desk_of(store, make_session(store), "Читатель А"), 'Não há onda P, "zażółć";\nвторая строка'
    complete(desk, 2, read(unsure=["AF"]), calls("AF"), read("AF", note=note))
    first, final = rows(export.reads_csv(desk.worklist()))
    assert (first["kind"], first["AF"], first["in_force"]) == ("first", "unsure", "0")
    assert (final["exam"], final["AF"], final["in_force"], final["model_AF"]) == ("2", "present", "1", "0.9")
    assert (final["reader"], final["name_from"], final["note"]) == ("Читатель А", "self-declared", note)


def test_a_worklist_of_2000_filters_and_sorts(store):
    desk = desk_of(store, large_session(store))
    files = desk.worklist()
    assert numbers(worklist.select(files, statuses=["Unread"])) == list(range(501, 2001))
    assert numbers(worklist.select(files, labels=["1dAVb"], flagged=True)) == list(range(30, 2001, 30))
    assert numbers(worklist.select(files, disagreements=["Reader and model"])) == list(range(1, 501))
    tops = {order: numbers(worklist.select(files, order=order))[:2] for order in worklist.ORDERS}
    assert tops == {
        "Number": [1, 2],
        "Status": [501, 502],
        "Label": [6, 12],
        "Disagreement": [1, 2],
        "Audit flag": [10, 20],
    }
    assert worklist.next_unsigned(numbers(files), 2000, desk.signed_numbers()) == 501
    assert summarise(files).readers[0].signed == 500
