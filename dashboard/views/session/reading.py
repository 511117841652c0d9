"""Reading one exam: the sheet above the read form, and below them the audit and what has been signed."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from secrets import token_hex
from typing import Any

import streamlit as st

from dashboard import pacing
from dashboard.cases import case_of, current_model
from dashboard.text import literal
from dashboard.viewer import viewer
from dashboard.views import audit
from dashboard.views.session import exports, form, place, scoring
from dashboard.views.session.worklist import wording
from lynx import report
from lynx.case import Case
from lynx.model.ensemble import Model
from lynx.review.case_file import CaseFile
from lynx.review.desk import Desk
from lynx.review.record import ADJUDICATOR, Read, Review, Signed
from lynx.review.scoring import assessment_of
from lynx.review.worklist import next_unsigned

Marks = list[dict[str, Any]]
KINDS = {"first": "Blind first read", "final": "Signed", "amendment": "Amended"}
_prefetcher = ThreadPoolExecutor(1, "prefetch")


def show(desk: Desk, number: int) -> None:
    model = current_model()
    file, exam = desk.open(number)
    if desk.store.progress(desk.session.id, model.sha256).waiting:
        scoring.resume(desk)
    queue, signed = place.queue(desk), desk.signed_numbers()
    review = desk.review(file)
    case = None if file.blind else case_of(exam, model)
    with st.container(gap="xsmall"):
        painted = viewer(
            exam,
            key="session",
            place=f"{place.seat(desk)}:{number}",  # the reveal gives the exam another name
            blind=file.blind,
            reserve_px=form.height_px(file) + 14,
            calipers=review.draft.calipers,
            pins=review.draft.pins,
            on_change=partial(_save_marks, desk, number),
            report=False,
            notes=[change] if (change := review.model_change(model.sha256)) else [],
        )
        form.show(desk, file, assessment_of(case) if case else None, queue, signed)
    if case:
        _signatures(file, review, case)
    if painted:  # slow work waits for that, so that it never holds the trace up
        _prefetch(desk, model, number, next_unsigned(queue, number, signed))
        if case and not case.refusal:
            audit.panel(case, key="session")


def _save_marks(desk: Desk, number: int, calipers: Marks, pins: Marks, removed: dict[str, Marks]) -> None:
    """Only what this tab removed is removed, so that another tab's marks stay."""
    before = Read(calipers=tuple(removed["calipers"]), pins=tuple(removed["pins"]))
    desk.edit(number, token_hex(8), before, Read(calipers=tuple(calipers), pins=tuple(pins)))


def _prefetch(desk: Desk, model: Model, *numbers: int | None) -> None:
    """Work out this exam's reveal and the next exam while the reader looks, all on the server."""

    def warm(number: int) -> None:
        case_of(desk.recording(number), model).view()

    wanted = desk.session.id, model.sha256, numbers
    if st.session_state.get("session_prefetched") != wanted:
        st.session_state["session_prefetched"] = wanted
        for number in filter(None, numbers):
            _prefetcher.submit(warm, number)  # a failure shows when that exam is opened


def _signatures(file: CaseFile, own: Review, case: Case) -> None:
    @pacing.auditing()
    def build() -> report.Report:
        return report.build(case, reviews=file.reviews, pins=own.draft.pins, calipers=own.draft.calipers)

    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("##### Reads of this exam")
        exports.download("Report (PDF)", lambda: build().pdf, f"{file.stem}.pdf")
        exports.download(
            "Report with its JSON twin (ZIP)", lambda: build().zip(file.stem), f"{file.stem}.zip"
        )
    for review in file.reviews:
        if not review.intact:
            st.error(f"The reads of {literal(review.reader)} have been altered: their hashes do not match.")
        if review is not file.own and (change := review.model_change(case.model.sha256)):
            st.warning(literal(change))
    if rows := [_signature(signed) for review in file.reviews for signed in review.history]:
        st.table([{name: literal(cell) for name, cell in row.items()} for row in rows], border="horizontal")
    else:
        st.caption("Nothing is signed yet.")


def _signature(signed: Signed) -> dict[str, str]:
    because = f"Amended because: {signed.reason}" if signed.reason else ""
    return {
        "Step": "Adjudicated" if (signed.role, signed.kind) == (ADJUDICATOR, "final") else KINDS[signed.kind],
        "By": signed.reader if signed.verified else f"{signed.reader} (self-declared)",
        "Time (UTC)": signed.at[:16].replace("T", " "),
        "Read": wording(signed.read),
        "Note": "\n".join(filter(None, [signed.read.note, because])),
        "Hash": signed.sha256[:12],
    }
