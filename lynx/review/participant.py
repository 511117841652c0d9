"""The steps that one person can take in a session."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from lynx.review import merge, ruling
from lynx.review.names import Reader, Refused
from lynx.review.record import ADJUDICATOR, MAX_NOTE_CHARS, VERDICT_OF, Assessment, Read, Review
from lynx.review.session_exam import SessionExam
from lynx.review.store import Store
from lynx.review.view import SessionView


class Participant(SessionView):
    """Each step takes a `token` that is unique to it, and has no further effect when sent again."""

    def __init__(self, store: Store, session_id: str, reader: Reader) -> None:
        super().__init__(store, session_id, reader)
        self.reader = replace(reader, name=store.spelling(session_id, reader))

    def oversee(self) -> None:
        """For good: whatever this person reads in the session from now on is an adjudication."""
        self.store.add_overseer(self.session.id, self.reader)

    @property
    def is_maker(self) -> bool:
        return self.session.maker.key == self.reader.key

    def count_others_reviews(self) -> int:
        return self.store.count_others_reviews(self.session.id, self.reader)

    def delete(self, typed_name: str = "") -> None:
        """Remove the session for good. Other people's work goes only if its name has been typed."""
        if not self.is_maker:
            raise Refused("Only the person who made a session can delete it.")
        if self.count_others_reviews() and typed_name.strip() != self.session.name:
            raise Refused("Other people have reads in this session; type its name to delete them too.")
        self.store.delete_session(self.session.id)

    def signed_numbers(self) -> set[int]:
        return self.store.signed_numbers(self.session.id, self.reader)

    def finished_numbers(self) -> set[int]:
        """Those signed, less one's own rulings that a reader has reopened."""
        exams = self.worklist() if self.oversees else []
        reopened = {
            exam.number for exam in exams if exam.role == ADJUDICATOR and ruling.reopening(exam.reviews)
        }
        return self.signed_numbers() - reopened

    def review(self, exam: SessionExam) -> Review:
        """The person's own review, or the one that they would start from."""
        if exam.own and (exam.own.history or exam.own.role == exam.role):
            return exam.own
        draft = exam.own.draft if exam.own else Read.blank(self.session.labels)
        if exam.role == ADJUDICATOR and exam.readings:
            shared = ruling.consensus(exam.reviews)
            verdicts = {label: VERDICT_OF[shared.get(label)] for label in self.session.labels}
            other, urgent = tuple(exam.other_findings), exam.urgent
            draft = replace(draft, verdicts=verdicts, unreadable=False, other=other, urgent=urgent)
        return Review(self.reader.name, exam.role, draft)

    def edit(self, number: int, token: str, before: Read, after: Read) -> None:
        """Save one tab's change to the form. Signed reads stay as they are."""
        if not before.verdicts.keys() == after.verdicts.keys() == self.session.labels.keys():
            raise Refused(f"This session's labels are {', '.join(self.session.labels)}.")
        _check_length(after.note, "A note", allowed=len(before.note))
        self.change_draft(number, token, lambda draft: merge.opinion(draft, before, after))

    def change_draft(self, number: int, token: str, change: Callable[[Read], Read]) -> None:
        """`change` gets the draft as it is stored now, so that it undoes nothing that another tab saved."""
        self._update(number, token, lambda _, own: replace(own, draft=change(own.draft)))

    def edit_reason(self, number: int, token: str, before: str, after: str) -> None:
        """Save what has been typed of the reason for an amendment."""
        _check_length(after, "A reason", allowed=len(before))
        self._update(number, token, lambda _, own: replace(own, reason=merge.text(own.reason, before, after)))

    def discard(self, number: int, token: str) -> None:
        """Go back to the signed read."""
        self._update(number, token, lambda _, own: own.as_signed())

    def commit(self, number: int, token: str, shown: Read, seen: Assessment) -> None:
        """Freeze the blind first read, which lifts the blind on this exam."""
        sha256 = self.recording(number).sha256

        def change(exam: SessionExam, review: Review) -> Review:
            if review.history or not exam.blind:
                raise Refused("The blind read was closed in another tab; your entries are now the draft.")
            _check_shown(review, shown)
            return review.frozen("first", self.reader, sha256, seen)

        self._update(number, token, change)

    def sign(
        self, number: int, token: str, shown: Read, seen: Assessment, reason: str = "", heeded: bool = False
    ) -> None:
        """Freeze the final read, or append an amendment if there is one already.

        An urgent alert must have been `heeded`, unless the read is itself marked urgent.
        """
        sha256, reason = self.recording(number).sha256, reason.strip()
        _check_length(reason, "A reason")

        def change(exam: SessionExam, review: Review) -> Review:
            if exam.blind:
                raise Refused("Commit the blind first read before signing.")
            _check_shown(review, shown)
            review = replace(review, draft=_without_stale_errors(exam, review.draft, seen))
            if review.final is None:
                if any(alert["urgent"] for alert in seen.alerts) and not (heeded or shown.urgent):
                    raise Refused("This exam has an urgent alert. Say that you have seen it, and then sign.")
                return review.frozen("final", self.reader, sha256, seen)
            if reason:
                return review.frozen("amendment", self.reader, sha256, seen, reason)
            if review.draft != review.read:
                raise Refused(
                    "This exam is signed already. Your changes are kept; give a reason to amend it."
                )
            return review

        self._update(number, token, change)

    def _update(self, number: int, token: str, change: Callable[[SessionExam, Review], Review]) -> None:
        item = self._item(number)
        (exam,) = self._visible([item], number)
        self.store.update(
            item.id, self.reader, token, lambda own: change(exam, self.review(replace(exam, own=own)))
        )


def _check_shown(review: Review, shown: Read) -> None:
    """Nobody signs what they have not seen."""
    if review.draft.opinion() != shown.opinion():
        raise Refused("This read was also changed in another tab. Both changes are shown; check them first.")


def _without_stale_errors(exam: SessionExam, read: Read, seen: Assessment) -> Read:
    """A class given to an answer goes when a later verdict makes that answer right."""
    errors: dict[str, dict[str, str]] = {}
    for who, label, name in exam.overruled(read, seen):
        if name:
            errors.setdefault(label, {})[who] = name
    return replace(read, errors=errors)


def _check_length(text: str, what: str, allowed: int = 0) -> None:
    if len(text) > max(MAX_NOTE_CHARS, allowed):
        raise Refused(f"{what} can have at most {MAX_NOTE_CHARS} characters.")
