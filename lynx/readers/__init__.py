"""Open ECG files. Each format's module returns a `Recording`, and `standard` makes it an `Exam`."""

from dataclasses import replace
from functools import cache

from lynx.exam import Exam
from lynx.readers.details import MissingDetails, SeveralExams
from lynx.readers.listing import typed_path
from lynx.readers.sources import Listing, Source, find_exams, read

__all__ = [
    "Listing",
    "MissingDetails",
    "SeveralExams",
    "Source",
    "example_exam",
    "find_exams",
    "read",
    "typed_path",
]


@cache
def example_exam() -> Exam:
    """The real recording that pydicom ships, which needs no data set and no network."""
    from importlib.resources import files

    # pydicom.examples would also load, and may download, its other sample files.
    path = files("pydicom") / "data" / "test_files" / "waveform_ecg.dcm"
    return replace(read(str(path)), name="Example: a real ECG from pydicom")
