"""A session's downloads. Each is made at the click, from what this person may then see."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from threading import Lock

import streamlit as st

from dashboard import downloads, pacing
from dashboard.views import progress
from dashboard.views.session import place, scoring
from lynx.report.session_export import Options, SessionExport
from lynx.review import export
from lynx.review.participant import Participant
from lynx.review.session_exam import SessionExam
from lynx.review.store import SessionGone
from lynx.review.summary import Summary, summarise
from lynx.support.jobs import Job

# By session and reader, so that the work outlasts a reload or a closed tab.
_printing: dict[str, Job[None]] = {}
_lock = Lock()


def download(label: str, content: Callable[[], bytes], name: str) -> None:
    st.download_button(label, content, name, on_click="ignore", icon=":material/download:")


def buttons(person: Participant, exams: Sequence[SessionExam], can_print: bool) -> None:
    labels, key = person.session.labels, place.tab_key(person)

    def summary() -> Summary:
        return summarise(person.worklist(), labels)

    row = st.container(horizontal=True, vertical_alignment="center")
    file_names = st.checkbox(
        "Give file names beside the study codes",
        key=f"{key}:file_names",
        help="A file's name often holds the patient's name or birth date.",
    )
    with row:
        download("Reads (CSV)", lambda: export.reads_csv(person.worklist(), labels, file_names), "reads.csv")
        download("Agreement (CSV)", lambda: export.agreement_csv(summary()), "agreement.csv")
        download("Readers (CSV)", lambda: export.readers_csv(summary()), "readers.csv")
        if any(exam.conclusion for exam in exams):
            write, folder = partial(export.write_labels, person), person.store.path.parent
            downloads.zip_button("Labels for fine-tuning (ZIP)", "labels.zip", write, folder, key)
        if can_print:
            _reports(person, Options(scoring.model_path(person), file_names))


def _reports(person: Participant, options: Options) -> None:
    key = place.tab_key(person)
    if (job := _printing.get(key)) and job.is_alive():
        progress.follow(job)
        return
    made = SessionExport(person, options)
    if not (missing := len(made.missing())):
        write = pacing.auditing()(lambda file: SessionExport(person, options).write(file))
        downloads.zip_button(
            "Session with reports (ZIP)", "session.zip", write, person.store.path.parent, key
        )
        return
    label = (
        "Prepare all reports"
        if missing == len(made.signed)
        else f"Prepare the remaining reports ({missing:,})"
    )
    st.button(label, icon=":material/picture_as_pdf:", on_click=_start, args=(key, made, missing))
    if job and job.problem:
        progress.explain(job)


def _start(key: str, made: SessionExport, missing: int) -> None:
    @pacing.auditing()
    def work(job: Job[None]) -> None:
        with suppress(SessionGone):  # or a restored session would be said to be deleted
            for _ in made.print_reports():
                job.step()

    with _lock:
        if not (key in _printing and _printing[key].is_alive()):  # another tab's
            _printing[key] = Job("Printing the reports", work, missing)
