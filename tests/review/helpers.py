"""Sessions with made-up model results, for tests of everything that does not score."""

import json
from dataclasses import replace
from functools import cache
from secrets import token_hex

import numpy as np

from lynx.exam import Exam
from lynx.labels import LABELS, Labels
from lynx.review import database, rows
from lynx.review.names import Reader
from lynx.review.participant import Participant
from lynx.review.record import Assessment, Read, Review
from lynx.review.session import Candidate, SessionModel

MODEL_SHA = "a" * 64
MAKER = Reader("Reader A")
PAUSE = {"code": "pause", "name": "Pause", "text": "Suspected pause of 3 s.", "urgent": True}
PACED = {"code": "paced", "name": "Pacing", "text": "Suspected pacing.", "urgent": False}


@cache
def noise(seed=0, samples=200):
    return Exam(np.random.default_rng(seed).normal(size=(12, samples)), 100, name=f"file-{seed}.hea")


def calls(*called, model=MODEL_SHA, labels=LABELS, withheld=(), **fields):
    scores = {label: 0.9 if label in (*called, *withheld) else 0.1 for label in labels}
    return Assessment(
        model, "test", scores, called, withheld=dict.fromkeys(withheld, PAUSE["text"]), **fields
    )


def read(*present, unsure=(), labels=LABELS, **fields):
    marked = dict.fromkeys(present, "present") | dict.fromkeys(unsure, "unsure")
    return Read(Read.blank(labels).verdicts | marked, **fields)


def make_session(store, count=3, blind=True, references=None, labels=LABELS):
    candidates = [
        Candidate(f"file-{n}.hea", exam=noise(n), reference=references[n] if references else {})
        for n in range(count)
    ]
    return store.create_session(
        "Test", MAKER, candidates, blind, SessionModel(Labels(labels), "test", MODEL_SHA)
    )


def put(store, session, number, assessment):
    store.put_assessment(f"{session.id}-{number}", session.model.key, assessment)


def large_session(store, model=MODEL_SHA, exams=2000):
    """Exam n is called label n % 6, is flagged if n % 10 is 0, and the first quarter is signed negative."""
    candidates = [Candidate(f"{n}.hea") for n in range(exams)]
    session = store.create_session("Large", MAKER, candidates, False, SessionModel(sha256=model))
    with database.transaction(store.path) as db:
        for item in store.items(session.id):
            found = calls(LABELS[item.number % 6], model=model, flags=["A flag."] * (item.number % 10 == 0))
            row = item.id, session.model.key, json.dumps(vars(found))
            db.execute("INSERT INTO assessments VALUES (?, ?, ?)", row)
            if item.number <= exams // 4:
                signed = Review(MAKER.name, "reader", read()).frozen("final", MAKER, "", found)
                rows.put_review(db, item.id, MAKER.key, signed)
    return session


def join(store, session, name="Reader A"):
    return Participant(store, session.id, Reader(name))


def draft(person, number):
    return person.review(person.exam(number)).draft


def enter(person, number, new):
    """Fill in the form, leaving the marks on the trace as they are."""
    person.edit(number, token_hex(8), draft(person, number), new)


def mark(person, number, **marks):
    person.change_draft(number, token_hex(8), lambda stored: replace(stored, **marks))


def complete(person, number, first, seen, final=None):
    if person.exam(number).blind:
        enter(person, number, first)
        person.commit(number, token_hex(8), first, seen)
    enter(person, number, final or first)
    person.sign(number, token_hex(8), final or first, seen, heeded=True)


def amend(person, number, new, seen=None):
    enter(person, number, new)
    person.sign(number, token_hex(8), new, seen or person.exam(number).model, "A second look")
