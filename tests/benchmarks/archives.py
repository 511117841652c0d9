"""The cost per exam of listing and reading a ZIP, by its size: python -m tests.benchmarks.archives"""

import tempfile
import time
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from lynx.readers import find_exams
from tests.readers import making


def ms_per_exam(folder, count):
    header = making.wfdb(folder)
    path = folder / f"{count}.zip"
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for number in range(count):
            archive.writestr(f"{number}.hea", header.read_text().replace("exam", str(number)))
            archive.write(header.with_suffix(".dat"), f"{number}.dat")
    start = time.process_time()
    for source in find_exams(path):
        source.read()
    return 1000 * (time.process_time() - start) / count


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        ms_per_exam(Path(name), 5)  # imports
        for count in (500, 5000):
            print(f"A ZIP of {count:,} WFDB exams: {ms_per_exam(Path(name), count):.2f} ms of CPU per exam")
