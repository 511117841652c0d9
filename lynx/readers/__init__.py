"""Open ECG files. Each format has a module that returns a `Recording`; `standard` makes it an `Exam`."""

from pathlib import Path

from lynx.readers import wfdb_record
from lynx.readers.standard import to_exam


def read(path, *, start_s=0.0, fs=None, unit=None, leads=None, record=None):
    path = Path(path)
    path = path if path.suffix == ".hea" else path.with_name(path.name + ".hea")
    with wfdb_record.open_recording(path) as recording:
        return to_exam(recording, path.name, start_s=start_s, fs=fs, unit=unit, leads=leads)
