"""A report's two files, alone or in the ZIP of a session."""

from __future__ import annotations

import hashlib
import io
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from zipfile import ZIP_DEFLATED, ZipFile

from lynx.errors import LynxError
from lynx.probes.probe import Probe
from lynx.report import twin
from lynx.report.document import PAPERS, draw
from lynx.report.twin import Json
from lynx.review.record import Review, now
from lynx.sheet import Settings
from lynx.support.files import replacing

if TYPE_CHECKING:
    from lynx.case import Case

INDEX = "session.json"
SESSION_FORMAT = "lynx-ecg-session"
MAX_STEM_CHARS = 60  # of up to four bytes each, within a file system's 255


@dataclass(frozen=True, eq=False)
class Report:
    content: Json
    pdf: bytes

    @property
    def json(self) -> bytes:
        return twin.dumps(self.content)

    def files(self, stem: str) -> dict[str, bytes]:
        return {f"{stem}.pdf": self.pdf, f"{stem}.json": self.json}

    def save(self, path: str | Path) -> Path:
        """Write OUT.pdf and its twin OUT.json, and return the twin's path."""
        path = Path(path)
        if path.suffix.lower() not in (".pdf", ".json"):
            raise LynxError(f"A report's file name must end in .pdf, got {path.name}.")
        twin_path = path.with_suffix(".json")
        pdf_path = path if path.suffix.lower() == ".pdf" else path.with_suffix(".pdf")
        with replacing(twin_path) as twin_draft:
            # The user named only the PDF, and may not expect a file beside it to be replaced.
            if twin_path.exists() and twin.FORMAT.encode() not in twin_path.read_bytes():
                raise LynxError(f"{twin_path} exists and is not a report; choose another name.")
            twin_draft.write_bytes(self.json)
            with replacing(pdf_path) as pdf_draft:
                pdf_draft.write_bytes(self.pdf)
        return twin_path

    def zip(self, stem: str) -> bytes:
        file = io.BytesIO()
        with ZipFile(file, "w", ZIP_DEFLATED) as archive:
            for name, data in self.files(file_stem(stem)).items():
                archive.writestr(name, data)
        return file.getvalue()


def build(
    case: Case,
    *,
    reviews: Sequence[Review] = (),
    pins: Iterable[Probe | Json] = (),
    calipers: Iterable[Json] = (),
    paper: str = "A4",
    settings: Settings | None = None,
) -> Report:
    """Run every audit and draw the report. An exam that cannot be scored gets its trace and the reason.

    `pins` and `calipers` add to those in the `reviews`. Page 1 is always the standard sheet; other
    `settings` get a sheet of their own.
    """
    if paper not in PAPERS:
        raise LynxError(f"paper must be one of {', '.join(PAPERS)}, got {paper!r}.")
    content = twin.compose(case, reviews, pins, calipers, paper, settings or Settings())
    drawn = draw(content)
    return Report({**content, "pdf_sha256": hashlib.sha256(drawn).hexdigest()}, drawn)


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
    file = io.BytesIO()
    hashes: dict[str, str] = {}
    taken: set[str] = set()
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:

        def add(files: Mapping[str, bytes]) -> None:
            for member, data in files.items():
                archive.writestr(member, data)
                hashes[member] = hashlib.sha256(data).hexdigest()

        add(extra or {})
        for wanted, case, reviews in items:
            stem = file_stem(wanted)
            while stem.casefold() in taken:  # Windows and macOS would unpack one over the other
                stem += f"-{len(taken) + 1}"
            taken.add(stem.casefold())
            add(build(case, reviews=reviews, paper=paper).files(f"reports/{stem}"))
        index = {"format": SESSION_FORMAT, "format_version": twin.FORMAT_VERSION, "issued_at": now()}
        archive.writestr(INDEX, twin.dumps({**index, "name": name, "sha256": hashes}))
    return file.getvalue()
