"""Sessions with made-up model results, for tests of everything that does not score."""

import json
from dataclasses import replace
from functools import cache
from secrets import token_hex

import numpy as np

from lynx.exam import Exam
from lynx.labels import LABELS
from lynx.review import database, rows
from lynx.review.desk import Desk
from lynx.review.names import Reader
from lynx.review.record import Assessment, Read, Review
from lynx.review.store import Candidate

MODEL_SHA = "a" * 64
MAKER = Reader("Reader A")


@cache
def noise(seed=0, samples=200):
    return Exam(np.random.default_rng(seed).normal(size=(12, samples)), 100, name=f"file-{seed}.hea")


def calls(*labels, model=MODEL_SHA, flags=()):
    return Assessment(
        model, "test", {label: 0.9 if label in labels else 0.1 for label in LABELS}, labels, flags
    )


def read(*present, unsure=(), **fields):
    verdicts = Read().verdicts | dict.fromkeys(present, "present") | dict.fromkeys(unsure, "unsure")
    return Read(verdicts, **fields)


def make_session(store, count=3, blind=True, references=None):
    candidates = [
        Candidate(f"file-{n}.hea", exam=noise(n), reference=references[n] if references else {})
        for n in range(count)
    ]
    return store.create_session("Test", MAKER, candidates, blind)


def large_session(store, model=MODEL_SHA, exams=2000):
    """Exam n is called label n % 6, is flagged if n % 10 is 0, and the first quarter is signed negative."""
    session = store.create_session("Large", MAKER, [Candidate(f"{n}.hea") for n in range(exams)], blind=False)
    with database.transaction(store.path) as db:
        for item in store.items(session.id):
            found = calls(LABELS[item.number % 6], model=model, flags=["A flag."] * (item.number % 10 == 0))
            db.execute("INSERT INTO assessments VALUES (?, ?, ?)", (item.id, model, json.dumps(vars(found))))
            if item.number <= exams // 4:
                rows.put_review(db, item.id, MAKER.key, Review(MAKER.name).frozen("final", MAKER, "", found))
    return session


def desk_of(store, session, name="Reader A", model=MODEL_SHA):
    return Desk(store, session.id, Reader(name), model)


def draft(desk, number):
    return desk.review(desk.file(number)).draft


def enter(desk, number, new):
    """Fill in the form, leaving calipers and pins as they are."""
    before = draft(desk, number)
    desk.edit(number, token_hex(8), before, replace(new, calipers=before.calipers, pins=before.pins))


def complete(desk, number, first, seen, final=None):
    if desk.file(number).blind:
        enter(desk, number, first)
        desk.commit(number, token_hex(8), first, seen)
    enter(desk, number, final or first)
    desk.sign(number, token_hex(8), final or first, seen)
