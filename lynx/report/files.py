"""A report's two files, alone or in the ZIP of a session."""

from __future__ import annotations

import hashlib
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from lynx.errors import LynxError
from lynx.probes.probe import Probe
from lynx.report import twin
from lynx.report.document import PAPERS, draw
from lynx.report.twin import Json
from lynx.review.record import Review, now
from lynx.sheet import Settings
from lynx.support.files import replacing
from lynx.support.outputs import json_with, pdf_titled, require_own

if TYPE_CHECKING:
    from lynx.case import Case

INDEX = "session.json"
SESSION_FORMAT, SESSION_VERSION = "lynx-ecg-session", 1
TITLES = ("ECG model audit", "12-lead ECG report")  # today's, and that of format 1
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
        return save_pair(path, self.pdf, self.json)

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
        archive.writestr(INDEX, twin.dumps({**index, "name": name, "sha256": hashes}))


def require_pair(
    path: str | Path, kind: str = "a report", titles: Sequence[str] = TITLES, format: str = twin.FORMAT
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
