"""Tell a file's format from its first bytes, whatever its name says."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from lynx.errors import LynxError, UnreadableFile

HEAD_BYTES = 512


@dataclass(frozen=True)
class Format:
    """`module` has `load(path)`, or if `several`, `records(path)` and `load(path, record)`."""

    title: str
    module: str
    suffixes: tuple[str, ...]
    windowed: bool = False  # read a window at a time, so the file may have any size
    several: bool = False

    @property
    def parser(self) -> Any:
        return import_module(f"lynx.readers.{self.module}")  # each format's library loads on first use


WFDB = Format("a WFDB record", "wfdb_record", (".hea",), windowed=True)
DICOM = Format("DICOM", "dicom", (".dcm", ".dicom"))
XML = Format("an ECG in XML", "xml", (".xml",))
SCP = Format("SCP-ECG", "scp", (".scp",))
EDF = Format("EDF", "edf", (".edf", ".bdf"), windowed=True)
HDF5 = Format("HDF5", "containers", (".h5", ".hdf5"), windowed=True, several=True)
NUMPY = Format("a NumPy array", "containers", (".npy", ".npz"), windowed=True, several=True)
MATLAB = Format("MATLAB", "containers", (), windowed=True, several=True)  # .mat may also be WFDB's
TABLE = Format("a table of samples", "table", (".csv", ".tsv", ".txt"))
ZIP = Format("a ZIP archive", "archive", (".zip",), windowed=True)

BY_SUFFIX = {
    suffix: format
    for format in (WFDB, DICOM, XML, SCP, EDF, HDF5, NUMPY, TABLE, ZIP)
    for suffix in format.suffixes
}
SIGNAL_SUFFIXES = (".dat", ".mat")  # WFDB's, which are read through their header
SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
# Archives and networks drop the preamble, and sometimes the file's meta information with it.
_BARE_DICOM = re.compile(
    rb"(DICM)?\x02\0[\0\x01]\0(UL|OB)|\x08\0[\0\x01\x05\x08\x12\x16]\0.*1\.2\.840\.10008\.", re.DOTALL
)
_MATLAB_4 = re.compile(
    rb"..\0\0.{8}\0{4}[^\0]\0{3}[A-Za-z]", re.DOTALL
)  # type, size, no imaginary part, name
_PICTURES = {b"%PDF": "a PDF", b"\x89PNG": "an image", b"\xff\xd8\xff": "an image"}
_PICTURES |= dict.fromkeys((b"II*\0", b"MM\0*", b"GIF8"), "an image")


def by_content(head: bytes) -> Format | None:
    """The formats that have a signature."""
    if head[128:132] == b"DICM" or _BARE_DICOM.match(head):
        return DICOM
    if head[16:22] == b"SCPECG":
        return SCP
    if head.startswith((b"0       ", b"\xffBIOSEMI")) and head[170:171] == head[173:174] == b".":
        return EDF
    if head.startswith(b"\x89HDF"):
        return HDF5
    if head.startswith(b"\x93NUMPY"):
        return NUMPY
    if head.startswith(b"MATLAB "):
        return MATLAB
    return None


def why_not_read(head: bytes, suffix: str) -> str | None:
    """For the kinds of file that are commonly taken for ECGs."""
    if suffix in SPREADSHEETS and head.startswith((b"PK", b"\xd0\xcf")):
        return "a spreadsheet; save it as CSV"
    kind = next((kind for signature, kind in _PICTURES.items() if head.startswith(signature)), None)
    return kind and f"{kind}; the ECG's samples are needed, not a picture of them"


def identify(path: Path) -> Format:
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    suffix = path.suffix.casefold()
    if not head:
        raise UnreadableFile("The file is empty.")
    if format := by_content(head):
        return format
    if reason := why_not_read(head, suffix):
        raise UnreadableFile(f"The file is {reason}.")
    if head.startswith((b"PK\3\4", b"PK\5\6")):
        return NUMPY if suffix == ".npz" else ZIP
    if suffix == ".mat" and _MATLAB_4.match(head):
        return MATLAB
    if head.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<"):
        return XML
    if suffix in SIGNAL_SUFFIXES and b"\0" in head:
        raise UnreadableFile(f"The header {path.stem}.hea is missing; it must be beside this signal file.")
    return BY_SUFFIX.get(suffix, TABLE)


@contextmanager
def explained(format: Format | None = None) -> Iterator[None]:
    """Turn whatever a parser raises on a bad file into one sentence.

    The libraries raise dozens of types, and their messages may quote the file, patient's name included.
    """
    try:
        yield
    except LynxError:
        raise
    except MemoryError as error:
        raise UnreadableFile("The file declares more data than fits in memory.") from error
    except Exception as error:
        if isinstance(error, OSError) and error.errno and error.filename:
            raise UnreadableFile(f"The file cannot be opened: {str(error.strerror).lower()}.") from error
        kind = format.title if format else "an ECG"
        raise UnreadableFile(
            f"The file cannot be read as {kind}: it is damaged, cut short or something else."
        ) from error
