"""One person's way into a session. Pages and exports read and write through it, so blinding has one home."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from lynx.exam import Exam
from lynx.labels import LABELS
from lynx.review import intake
from lynx.review.case_file import CaseFile
from lynx.review.merge import merged
from lynx.review.names import Reader, Refused
from lynx.review.record import ADJUDICATOR, MAX_NOTE_CHARS, READER, VERDICT_OF, Assessment, Read, Review
from lynx.review.store import Item, Store


class Desk:
    """Each step takes a `token` that is unique to it, and has no further effect when sent again."""

    def __init__(self, store: Store, session_id: str, reader: Reader, model_sha256: str) -> None:
        self.store = store
        self.session = store.session(session_id)
        self.reader = replace(reader, name=store.spelling(session_id, reader))
        self.model_sha256 = model_sha256

    @property
    def oversees(self) -> bool:
        """Whether this person has given up reading independently, and sees everyone's signed reads."""
        return self.store.is_overseer(self.session.id, self.reader)

    def oversee(self) -> None:
        """For good: whatever this person reads in the session from now on is an adjudication."""
        self.store.add_overseer(self.session.id, self.reader)

    @property
    def may_delete(self) -> bool:
        return self.session.maker.key == self.reader.key

    def count_others_reviews(self) -> int:
        return self.store.count_others_reviews(self.session.id, self.reader)

    def delete(self, typed_name: str = "") -> None:
        """Remove the session for good. Other people's work goes only if its name has been typed."""
        if not self.may_delete:
            raise Refused("Only the person who made a session can delete it.")
        if self.count_others_reviews() and typed_name.strip() != self.session.name:
            raise Refused("Other people have reads in this session; type its name to delete them too.")
        self.store.delete_session(self.session.id)

    def worklist(self) -> list[CaseFile]:
        """Every exam whose file could be read, in the session's order."""
        return self._files([item for item in self.store.items(self.session.id) if not item.problem], None)

    def unreadable(self) -> list[tuple[str, str]]:
        """The name of each file that could not be read, and why."""
        return [(item.name, item.problem) for item in self.store.items(self.session.id) if item.problem]

    def signed_numbers(self) -> set[int]:
        return self.store.signed_numbers(self.session.id, self.reader)

    def file(self, number: int) -> CaseFile:
        return self._files([self._item(number)], number)[0]

    def open(self, number: int) -> tuple[CaseFile, Exam]:
        """An exam to read now, even if the background work has yet to reach it and its reference."""
        self.recording(number)
        file = self.file(number)
        return file, self.exam(file)

    def exam(self, file: CaseFile) -> Exam:
        """The exam to show. A file's name can give the diagnosis away, so a blind exam has only a number."""
        exam = self.recording(file.number)
        return replace(exam, name=file.title) if file.blind else exam

    def recording(self, number: int) -> Exam:
        """The exam as it is stored, to compute with."""
        return intake.copied(self.store, self.session.id, self._item(number))

    def review(self, file: CaseFile) -> Review:
        """The person's own review, or the one that they would start from."""
        if file.own and (file.own.history or file.own.role == file.role):
            return file.own
        draft = file.own.draft if file.own else Read()
        if file.role == ADJUDICATOR and file.readings:
            draft = replace(
                draft, verdicts={label: VERDICT_OF[file.consensus.get(label)] for label in LABELS}
            )
        return Review(self.reader.name, file.role, draft)

    def edit(self, number: int, token: str, before: Read, after: Read) -> None:
        """Save one tab's change to the draft. Signed reads stay as they are."""
        _check_length(after.note, "A note", allowed=len(before.note))
        self._update(number, token, lambda _, own: replace(own, draft=merged(own.draft, before, after)))

    def commit(self, number: int, token: str, shown: Read, seen: Assessment) -> None:
        """Freeze the blind first read, which lifts the blind on this exam."""
        sha256 = self.recording(number).sha256

        def change(file: CaseFile, review: Review) -> Review:
            if review.history or not file.blind:
                raise Refused("The blind read was closed in another tab; your entries are now the draft.")
            _check_shown(review, shown)
            return review.frozen("first", self.reader, sha256, seen)

        self._update(number, token, change)

    def sign(self, number: int, token: str, shown: Read, seen: Assessment, reason: str = "") -> None:
        """Freeze the final read, or append an amendment if there is one already."""
        sha256 = self.recording(number).sha256
        _check_length(reason, "A reason")

        def change(file: CaseFile, review: Review) -> Review:
            if file.blind:
                raise Refused("Commit the blind first read before signing.")
            _check_shown(review, shown)
            review = replace(review, draft=_without_stale_errors(file, review.draft, seen))
            if review.final is None:
                return review.frozen("final", self.reader, sha256, seen)
            if review.draft == review.read:
                return review
            if not reason.strip():
                raise Refused(
                    "This exam is signed already. Your changes are kept; give a reason to amend it."
                )
            return review.frozen("amendment", self.reader, sha256, seen, reason.strip())

        self._update(number, token, change)

    def _update(self, number: int, token: str, change: Callable[[CaseFile, Review], Review]) -> None:
        item = self._item(number)
        (file,) = self._files([item], number)
        self.store.update(
            item.id, self.reader, token, lambda own: change(file, self.review(replace(file, own=own)))
        )

    def _item(self, number: int) -> Item:
        if items := self.store.items(self.session.id, number):
            return items[0]
        self.store.session(self.session.id)
        raise Refused(f"This session has no exam {number}.")

    def _files(self, items: list[Item], number: int | None) -> list[CaseFile]:
        reviews = self.store.reviews(self.session.id, number)
        scored = self.store.assessments(self.session.id, self.model_sha256, number)
        oversees = self.oversees
        return [
            self._visible(item, reviews.get(item.id, {}), scored.get(item.id), oversees) for item in items
        ]

    def _visible(
        self, item: Item, reviews: dict[str, Review], scored: Assessment | None, oversees: bool
    ) -> CaseFile:
        own = reviews.get(self.reader.key)
        committed = own if own and own.history else None
        if self.session.blind and not committed and not oversees:
            return CaseFile(item.number, True, READER, own)
        # Nobody adjudicates an exam that they read, or sees other reads of one that they have yet to sign.
        role = committed.role if committed else ADJUDICATOR if oversees else READER
        sees_others = oversees and not (committed and committed.final is None)
        others = tuple(
            review for review in reviews.values() if sees_others and review is not own and review.final
        )
        model = committed.seen if committed else scored
        return CaseFile(
            item.number, False, role, own, item.name, model, item.reference, others, item.patient_group
        )


def _check_shown(review: Review, shown: Read) -> None:
    """Nobody signs what they have not seen."""
    if review.draft.opinion() != shown.opinion():
        raise Refused("This read was also changed in another tab. Both changes are shown; check them first.")


def _without_stale_errors(file: CaseFile, read: Read, seen: Assessment) -> Read:
    """A class given to an answer goes when a later verdict makes that answer right."""
    errors: dict[str, dict[str, str]] = {}
    for party, label, name in file.overruled(read, seen):
        if name:
            errors.setdefault(label, {})[party] = name
    return replace(read, errors=errors)


def _check_length(text: str, what: str, allowed: int = 0) -> None:
    if len(text) > max(MAX_NOTE_CHARS, allowed):
        raise Refused(f"{what} can have at most {MAX_NOTE_CHARS} characters.")
