"""A session as one person may see it. Pages and exports read through it, so blinding has one home."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from lynx.exam import Exam
from lynx.review import database, intake
from lynx.review.names import Reader, Refused
from lynx.review.record import ADJUDICATOR, READER, Assessment, Review
from lynx.review.session import Item, Session
from lynx.review.session_exam import SessionExam
from lynx.review.store import Store


class SessionView:
    """Without a reader it is the store's owner's, who sees what an adjudicator does."""

    def __init__(self, store: Store, session_id: str, reader: Reader | None = None) -> None:
        self.store, self.session = store, store.session(session_id)
        self._key = reader and reader.key

    @property
    def oversees(self) -> bool:
        """Whether this person has given up reading independently, and sees everyone's signed reads."""
        return self._key is None or self._key in self.store.overseers(self.session.id)

    def worklist(self) -> list[SessionExam]:
        """Every exam whose file could be read, in the session's order."""
        return self._visible([item for item in self.store.items(self.session.id) if not item.problem], None)

    def unreadable(self) -> list[Item]:
        return [item for item in self.store.items(self.session.id) if item.problem]

    def exam(self, number: int) -> SessionExam:
        return self._visible([self._item(number)], number)[0]

    def open(self, number: int) -> tuple[SessionExam, Exam]:
        """An exam to read now, even if the background work has yet to reach it, and the recording to show."""
        recording = self.recording(number)
        exam = self.exam(number)
        return exam, _blinded(recording, exam.title) if exam.blind else recording

    def recording(self, number: int) -> Exam:
        """To compute with. It is not blinded."""
        return intake.copied(self.store, self.session, self._item(number))

    def _item(self, number: int) -> Item:
        if items := self.store.items(self.session.id, number):
            return items[0]
        self.store.session(self.session.id)  # it says so if the whole session has gone
        raise Refused(f"This session has no exam {number}.")

    def _visible(self, items: list[Item], number: int | None) -> list[SessionExam]:
        reviews = self.store.reviews(self.session.id, number)
        scored = self.store.assessments(self.session.id, self.session.model.key, number)
        overseers = self.store.overseers(self.session.id)
        return [self._one(item, reviews.get(item.id, {}), scored.get(item.id), overseers) for item in items]

    def _one(
        self, item: Item, reviews: dict[str, Review], scored: Assessment | None, overseers: dict[str, str]
    ) -> SessionExam:
        own = reviews.get(self._key) if self._key else None
        committed = own if own and own.history else None
        oversees = self._key is None or self._key in overseers
        if self.session.blind and not committed and not oversees:
            return SessionExam(item.number, True, READER, own)
        # Nobody adjudicates an exam that they read, or sees other reads of one that they have yet to sign.
        role = committed.role if committed else ADJUDICATOR if oversees else READER
        sees_others = oversees and not (committed and committed.final is None)
        shown = {key: one for key, one in reviews.items() if one is own or (sees_others and one.final)}
        model = committed.seen if committed else scored
        screened = scored if committed and committed.history[-1].version == 1 else model  # it had no alerts
        return SessionExam(
            item.number,
            False,
            role,
            own,
            file_name=item.name,
            code=item.code,
            model=model,
            alerts=screened.alerts if screened else (),
            reference=item.reference,
            others=tuple(review for review in shown.values() if review is not own),
            patient_group=item.patient_group,
            informed=frozenset(
                signed.sha256
                for key, review in shown.items()
                for signed in review.amendments
                if review.role == READER and key in overseers and signed.at >= overseers[key]
            ),
        )


def _blinded(recording: Exam, title: str) -> Exam:
    """Only the fields named here, since a file's name or the cart's words can give the diagnosis away."""
    kept = ("start_s", "record_duration_s", "age_years", "sex", "calibrated", "synthetic", "notes")
    bare = Exam(recording.signal, recording.fs, title)
    return replace(bare, **{name: getattr(recording, name) for name in kept})


def owner_views(store: Store | None = None) -> list[SessionView]:
    """Of every session, newest first. Looking makes no store where there is none."""
    if store is None and not database.default_path().exists():
        return []
    store = store or Store()
    return [SessionView(store, session.id) for session in store.sessions()]


def conclusions(
    signal_hashes: Collection[str], store: Store | None = None, reader: Reader | None = None
) -> dict[Session, dict[str, dict[str, bool]]]:
    """What each blind session concludes of these signals, by their hash. An open label is left out.

    A session that `reader` is still working through is left out, since it would show them other readers.
    """
    wanted, found = set(signal_hashes), {}
    for view in owner_views(store):
        session = view.session
        if not session.blind or (reader and _is_reading(SessionView(view.store, session.id, reader))):
            continue
        concluded = {
            sha256: exam.conclusion
            for exam in view.worklist()
            if exam.conclusion and (sha256 := exam.reviews[0].history[0].signal_sha256) in wanted
        }
        if concluded:
            found[session] = concluded
    return found


def _is_reading(view: SessionView) -> bool:
    exams = [] if view.oversees else view.worklist()
    return any(exam.own for exam in exams) and not all(exam.signed for exam in exams)
