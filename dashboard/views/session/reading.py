"""Reading one exam: the sheet above the read form, and below them the audit and what has been signed."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import streamlit as st

from dashboard import pacing
from dashboard.cases import case_of
from dashboard.text import literal
from dashboard.viewer import Edit, Marks, viewer
from dashboard.views import audit
from dashboard.views.session import exports, form, place, scoring, steps
from dashboard.views.session.worklist import wording
from lynx import report
from lynx.errors import LynxError
from lynx.model.interface import Model
from lynx.review.participant import Participant
from lynx.review.record import ADJUDICATOR, Read, Signed
from lynx.review.scoring import assessment_of
from lynx.review.session_exam import SessionExam
from lynx.review.worklist import next_unsigned
from lynx.waves.corrections import Corrections

KINDS = {"first": "Blind first read", "final": "Signed", "amendment": "Amended"}
# In a narrow window the viewer is taller than the screen, so the form stands above it.
NARROW_CSS = (
    "<style>@media (max-width: 900px) { .st-key-session_reading { flex-direction: column-reverse } }</style>"
)
_prefetcher = ThreadPoolExecutor(1, "prefetch")


def show(person: Participant, model: Model, number: int) -> None:
    exam, recording = person.open(number)
    if scoring.waiting(person):
        scoring.resume(person, model)
    queue, signed = place.queue(person), person.signed_numbers()
    review = person.review(exam)
    case = None if exam.blind else steps.corrected_case(recording, model, review.draft)
    st.html(NARROW_CSS)
    with st.container(key="session_reading", gap="xsmall"):
        painted = viewer(
            recording,
            key="session",
            place=place.exam_key(person, number),  # the reveal gives the recording another name
            blind=exam.blind,
            reserve_px=form.USUAL_HEIGHT_PX,
            model=model,
            marks=_marks(review.draft),
            on_edit=partial(_save_mark, person, model, number),
            report=False,
            notes=[change] if (change := review.model_change(model.sha256)) else [],
        )
        progress = f"{len(signed.intersection(queue))} of {len(queue)} signed"
        form.show(person, exam, assessment_of(case) if case else None, progress)
    if case:
        _signatures(person, exam, model)
    if painted:  # slow work waits for that, so that it never holds the trace up
        _prefetch(person, model, number, next_unsigned(queue, number, signed))
        if case and not case.refusal:
            audit.panel(case, key="session")


def _marks(read: Read) -> Marks:
    return Marks(read.calipers, read.pins, read.corrections)


def _save_mark(person: Participant, model: Model, number: int, edit: Edit) -> None:
    recording = person.recording(number)

    def change(draft: Read) -> Read:
        changed = replace(draft, **vars(edit.apply(_marks(draft))))
        try:
            if edit.kind == "corrections":
                _ = steps.corrected_case(recording, model, changed).tracing.strip
        except LynxError:  # two tabs have moved boundaries past each other, so the later tab's stand
            return replace(changed, corrections=edit.after or {})
        return changed

    person.change_draft(number, edit.id, change)


def _prefetch(person: Participant, model: Model, *numbers: int | None) -> None:
    """Work out this exam's reveal and the next exam while the reader looks, all on the server."""

    def warm(number: int) -> None:
        case = case_of(person.recording(number), model)
        case.view()
        assessment_of(case)

    wanted = person.session.id, model.sha256, numbers
    if st.session_state.get("session_prefetched") != wanted:
        st.session_state["session_prefetched"] = wanted
        for number in filter(None, numbers):
            _prefetcher.submit(warm, number)  # a failure shows when that exam is opened


def _signatures(person: Participant, exam: SessionExam, model: Model) -> None:
    @pacing.auditing()
    def pdf() -> bytes:
        """Of the reads as they stand at the click. After one's signature, only signed marks print."""
        now, recording = person.open(exam.number)
        own = person.review(now)
        unsigned = Read.blank(model.labels) if own.final else own.draft
        case = steps.corrected_case(recording, model, unsigned)
        return report.build(case, reviews=now.reviews, pins=unsigned.pins, calipers=unsigned.calipers).pdf

    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"##### Reads of {literal(exam.code)}")
        exports.download("Report (PDF)", pdf, f"{report.file_stem(exam.code)}.pdf")
    if exam.own and exam.own.final and exam.own.has_unsigned_changes:
        st.caption(
            "Reports and exports hold your signed read. Sign the amendment to add your changes to them."
        )
    for review in exam.reviews:
        if not review.intact:
            st.error(f"The reads of {literal(review.reader)} have been altered: their hashes do not match.")
        if review is not exam.own and (change := review.model_change(model.sha256)):
            st.warning(literal(change))
    if rows := [_signature(person, exam, signed) for review in exam.reviews for signed in review.history]:
        st.table([{name: literal(cell) for name, cell in row.items()} for row in rows], border="horizontal")
    else:
        st.caption("Nothing is signed yet.")


def _signature(person: Participant, exam: SessionExam, signed: Signed) -> dict[str, str]:
    corrections = "; ".join(Corrections.from_dict(signed.read.corrections).describe())
    notes = {"": signed.read.note, "Amended because: ": signed.reason, "Corrected: ": corrections}
    step = "Adjudicated" if (signed.role, signed.kind) == (ADJUDICATOR, "final") else KINDS[signed.kind]
    return {
        "Step": f"{step} after seeing the other readers" if signed.sha256 in exam.informed else step,
        "By": signed.reader if signed.verified else f"{signed.reader} (self-declared)",
        "Time (UTC)": signed.at[:16].replace("T", " "),
        "Read": "URGENT: " * signed.read.urgent + wording(signed.read, person.session.labels),
        "Note": "\n".join(lead + " ".join(text.split()) for lead, text in notes.items() if text),
        "Hash": signed.sha256[:12],
    }
