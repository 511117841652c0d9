"""A session's downloads. Each is made when it is asked for, from what this person may see."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from threading import Lock
from typing import NamedTuple

import streamlit as st
from cachetools import LRUCache

from dashboard import pacing
from dashboard.cases import current_model
from dashboard.paced_case import PacedCase
from dashboard.views import progress
from lynx import report
from lynx.model.ensemble import Model
from lynx.review import export
from lynx.review.case_file import CaseFile
from lynx.review.desk import Desk
from lynx.review.summary import Summary
from lynx.support.jobs import Job


class Printing(NamedTuple):
    job: Job[bytes]
    signatures: list[str]  # the hashes of the reads that it covers


# By session and reader, so that the work outlasts a refresh or a closed tab.
_printings: LRUCache[tuple[str, str], Printing] = LRUCache(8)
_lock = Lock()


def download(label: str, content: Callable[[], bytes], name: str) -> None:
    st.download_button(label, content, name, on_click="ignore", icon=":material/download:")


def buttons(desk: Desk, files: Sequence[CaseFile], summary: Summary) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        download("Reads (CSV)", partial(export.reads_csv, files), "reads.csv")
        download("Agreement (CSV)", partial(export.agreement_csv, summary), "agreement.csv")
        download("Readers (CSV)", partial(export.readers_csv, summary), "readers.csv")
        if any(file.labels for file in files):
            download("Labels for fine-tuning (ZIP)", partial(export.manifest_zip, desk), "labels.zip")
        _reports(desk, files)


def discard(session_id: str) -> None:
    """Stop and forget a deleted session's reports."""
    with _lock:
        for key in [key for key in _printings if key[0] == session_id]:
            _printings.pop(key).job.stop()


def _reports(desk: Desk, files: Sequence[CaseFile]) -> None:
    key = desk.session.id, desk.reader.key
    signatures = [signed.sha256 for file in files for review in file.reviews for signed in review.history]

    def start() -> None:
        signed = [file for file in files if file.signed]
        job = Job("Printing the reports", partial(_archive, desk, files, current_model()), len(signed))
        with _lock:
            _printings[key] = Printing(job, signatures)

    with _lock:
        last = _printings.get(key)
    if last and last.job.is_alive():
        progress.follow(last.job)
        return
    archive = last.job.result if last else None
    if archive:
        download("Session with reports (ZIP)", lambda: archive, "session.zip")
    if not (last and archive and last.signatures == signatures):
        label = "Prepare it again, with the reads signed since" if archive else "Prepare all reports"
        st.button(label, icon=":material/picture_as_pdf:", on_click=start)
    if last and last.job.problem:
        progress.explain(last.job)


@pacing.auditing()
def _archive(desk: Desk, files: Sequence[CaseFile], model: Model, job: Job[bytes]) -> bytes:
    def items() -> Iterator[tuple]:
        for file in files:
            if file.signed:  # not through case_of, whose few places are for the exams being read
                yield file.stem, PacedCase(desk.exam(file), model), file.reviews
                job.step()

    return report.session_zip(desk.session.name, items(), export.tables(files))
