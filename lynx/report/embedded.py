"""What lets a PDF be checked alone: the JSON attached to it, and its own hash written into it."""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass
from itertools import islice
from threading import Lock

from reportlab.pdfbase.pdfdoc import PDFArray, PDFDictionary, PDFName, PDFStream, PDFString, PDFZCompress
from reportlab.pdfgen.canvas import Canvas

ATTACHMENT = "report.json"
# The hash is of the file with these zeros in its place, so writing it in moves no other byte.
BLANK_SEAL = "PDF SHA-256 " + "0" * 64
SEAL = re.compile(rb"PDF SHA-256 [0-9a-f]{64}")

_reading = Lock()  # PDFium is not thread-safe


@dataclass(frozen=True)
class Opened:
    json: bytes | None
    front: str  # the text of the first two pages


def attach(canvas: Canvas, json: bytes) -> None:
    about = {"Type": PDFName("EmbeddedFile"), "Params": PDFDictionary({"Size": len(json)})}
    name = PDFString(ATTACHMENT)
    entry = {
        "Type": PDFName("Filespec"),
        "F": name,
        "UF": name,
        "Desc": PDFString(BLANK_SEAL),
        "EF": PDFDictionary({"F": PDFStream(PDFDictionary(about), json, [PDFZCompress])}),
    }
    files = PDFDictionary({"Names": PDFArray([name, PDFDictionary(entry)])})
    canvas.setCatalogEntry("Names", PDFDictionary({"EmbeddedFiles": files}))


def sealed(pdf: bytes) -> bytes:
    blank = SEAL.sub(BLANK_SEAL.encode(), pdf, count=1)
    return SEAL.sub(f"PDF SHA-256 {hashlib.sha256(blank).hexdigest()}".encode(), pdf, count=1)


def seal_holds(pdf: bytes) -> bool | None:
    """None if it has no seal."""
    return sealed(pdf) == pdf if SEAL.search(pdf) else None


def open_pdf(pdf: bytes) -> Opened:
    """Empty if the file is no PDF."""
    import pypdfium2  # only checking needs it

    with _reading:
        try:
            with pypdfium2.PdfDocument(pdf) as document:
                attached = map(document.get_attachment, range(document.count_attachments()))
                ours = next((file for file in attached if file.get_name() == ATTACHMENT), None)
                text = " ".join(page.get_textpage().get_text_range() for page in islice(document, 2))
                return Opened(ours and bytes(ours.get_data()), text)
        except pypdfium2.PdfiumError:
            return Opened(None, "")
