"""`lynx export` as a user runs it: the time for each report, and the peak memory as a session grows.

    LYNX_TEST_DATA=... python -m tests.benchmarks.sessions [SIZE ...]

Run it on an idle machine. Each size is a session of that many PTB-XL exams, all signed.
"""

import os
import random
import sys
import tempfile
from pathlib import Path

import lynx
from lynx.review import database, rows
from lynx.review.record import Review
from lynx.review.session import Candidate
from lynx.review.store import Store
from tests.benchmarks.commands import run
from tests.review.helpers import MAKER, calls, read


def signed_session(store, records):
    exams = (lynx.read(record) for record in records)
    session = store.create_session("Timed", MAKER, (Candidate(exam.name, exam=exam) for exam in exams), False)
    hashes = {item.id: store.recording(item.id).sha256 for item in store.items(session.id)}
    with database.transaction(store.path) as db:
        for exam_id, sha256 in hashes.items():
            signed = Review(MAKER.name, "reader", read()).frozen("final", MAKER, sha256, calls())
            rows.put_review(db, exam_id, MAKER.key, signed)
    return session


if __name__ == "__main__":
    records = sorted(Path(os.environ["LYNX_TEST_DATA"]).glob("ptbxl/records100/*/*.hea"))
    for size in map(int, sys.argv[1:] or (50, 500)):
        with tempfile.TemporaryDirectory() as folder:
            os.environ["LYNX_DATA_DIR"] = folder
            session = signed_session(Store(), random.Random(0).choices(records, k=size))
            seconds, peak_mb = run("lynx", "export", session.id, "-o", Path(folder, "session.zip"))
            print(f"{size:,} exams: {seconds / size:.2f} s each, {peak_mb:.0f} MB in the largest process")
