"""Making a report, and its files: the PDF and the JSON, alone or in the ZIP of a session."""

from __future__ import annotations

import hashlib
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from lynx.case import Case
from lynx.errors import LynxError
from lynx.probes.probe import Probe
from lynx.report import record
from lynx.report.contents import Contents, Json, checked_caliper, probe_of, readers_calipers
from lynx.report.document import TITLE, draw
from lynx.report.pages import PAPERS
from lynx.review.record import Review, now
from lynx.review.ruling import corrections_in_force
from lynx.sheet import Settings
from lynx.support.files import replacing
from lynx.support.outputs import json_with, pdf_titled, require_own
from lynx.waves.corrections import Corrections
from lynx.waves.tracing import Tracing

INDEX = "session.json"
SESSION_FORMAT, SESSION_VERSION = "lynx-ecg-session", 1
TITLES = (TITLE, "12-lead ECG report")  # the second is that of format 1
MAX_STEM_CHARS = 60  # of up to four bytes each, within a file system's 255


@dataclass(frozen=True, eq=False)
class Report:
    content: Json
    pdf: bytes

    @property
    def json(self) -> bytes:
        return record.dumps(self.content)

    @property
    def stem(self) -> str:
        """A name for its download."""
        return file_stem(self.content["exam"]["study_code"])

    def files(self, stem: str) -> dict[str, bytes]:
        return {f"{stem}.pdf": self.pdf, f"{stem}.json": self.json}

    def save(self, path: str | Path) -> Path:
        """Write OUT.pdf and OUT.json, and return the JSON's path."""
        return save_pair(path, self.pdf, self.json)


def build(
    case: Case,
    *,
    reviews: Sequence[Review] = (),
    pins: Iterable[Probe | Json] = (),
    calipers: Iterable[Json] = (),
    paper: str = "A4",
    settings: Settings | None = None,
    full: bool = False,
    second: Case | None = None,
    study_code: str | None = None,
    file_name: bool = False,
) -> Report:
    """Audit the exam and draw its report. An exam that cannot be scored gets its trace and the reason.

    `pins` and `calipers` add to those in the `reviews`. A case without corrections takes those of the read in
    force. Page 1 is always the standard sheet; a `full` report adds one with other `settings`. `second` is
    the same exam with another model. The exam's file is named only if `file_name` is true.
    """
    if paper not in PAPERS:
        raise LynxError(f"paper must be one of {', '.join(PAPERS)}, got {paper!r}.")
    for review in reviews:
        if any(signed.signal_sha256 != case.exam.sha256 for signed in review.history):
            raise LynxError(f"The read by {review.reader} was made on another signal than this exam's.")
    if second and second.exam.sha256 != case.exam.sha256:
        raise LynxError("The two models of a report must be given the same exam.")
    exam = replace(case.exam, name=case.exam.name * file_name, study_code=study_code or case.exam.study_code)
    tracing = case.tracing
    if not tracing.corrections and (signed_for := corrections_in_force([it for it in reviews if it.intact])):
        tracing = Tracing(case.exam, Corrections.from_dict(signed_for))
    placed = readers_calipers(reviews)
    in_reads = [caliper | {"reader": None} for caliper in placed]
    placed += [caliper for caliper in map(checked_caliper, calipers) if caliper not in in_reads]
    pins = [*(pin for it in reviews for pin in it.read.pins), *pins, *(it.get("probe", {}) for it in placed)]
    contents = Contents(
        [Case(tracing, it.model) for it in (case, second) if it],
        exam,
        [review.as_signed() for review in reviews],  # an amendment that is still being typed stays private
        [probe for probe in dict.fromkeys(map(probe_of, pins)) if not probe.is_empty],
        placed,
        full,
        paper,
        settings or Settings(),
    )
    content = record.compose(contents)
    pdf = draw(contents, content)
    return Report({**content, "pdf_sha256": hashlib.sha256(pdf).hexdigest()}, pdf)


def file_stem(name: str) -> str:
    """A name that is safe in a download and in a ZIP on any system, with its letters kept."""
    words = re.findall(r"\w[\w-]*", unicodedata.normalize("NFC", name))
    stem = "-".join(words)[:MAX_STEM_CHARS] or "report"
    return f"{stem}-report" if re.fullmatch(r"(?i)con|prn|aux|nul|(com|lpt)\d", stem) else stem


def session_zip(
    name: str,
    items: Iterable[tuple[str, Case, Sequence[Review]]],
    extra: Mapping[str, bytes] | None = None,
    paper: str = "A4",
) -> bytes:
    """Each item's report, the `extra` files and an index of hashes. Items are taken one at a time."""

    def members() -> Iterator[tuple[str, bytes]]:
        yield from (extra or {}).items()
        taken: set[str] = set()
        for wanted, case, reviews in items:
            stem = file_stem(wanted)
            while stem.casefold() in taken:  # Windows and macOS would unpack one over the other
                stem += f"-{len(taken) + 1}"
            taken.add(stem.casefold())
            yield from build(case, reviews=reviews, paper=paper).files(f"reports/{stem}").items()

    write_archive(file := io.BytesIO(), name, members())
    return file.getvalue()


def write_archive(file: Path | IO[bytes], name: str, members: Iterable[tuple[str, bytes]]) -> None:
    """Stream a session's files into a ZIP, and end it with the index of their hashes."""
    hashes = {}
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for member, data in members:
            # A PDF is compressed already.
            archive.writestr(member, data, ZIP_STORED if member.endswith(".pdf") else ZIP_DEFLATED)
            hashes[member] = hashlib.sha256(data).hexdigest()
        index = {"format": SESSION_FORMAT, "format_version": SESSION_VERSION, "issued_at": now()}
        archive.writestr(INDEX, record.dumps({**index, "name": name, "sha256": hashes}))


def require_pair(
    path: str | Path, kind: str = "a report", titles: Sequence[str] = TITLES, format: str = record.FORMAT
) -> tuple[Path, Path]:
    """The paths of a PDF and of the JSON beside it, unless writing them would replace something else."""
    path = Path(path)
    if path.suffix.lower() not in (".pdf", ".json"):
        raise LynxError(f"The name of {kind} must end in .pdf; got {path.name}.")
    pdf_path = path if path.suffix.lower() == ".pdf" else path.with_suffix(".pdf")
    json_path = path.with_suffix(".json")
    require_own(pdf_path, kind, pdf_titled(*titles))
    require_own(json_path, kind, json_with(format=format))
    return pdf_path, json_path


def save_pair(path: str | Path, pdf: bytes, json: bytes, **kind: Any) -> Path:
    """Write both files and return the JSON's path. The keywords are those of `require_pair`."""
    pdf_path, json_path = require_pair(path, **kind)
    with replacing(json_path) as json_draft:
        json_draft.write_bytes(json)
        with replacing(pdf_path) as pdf_draft:
            pdf_draft.write_bytes(pdf)
    return json_path
