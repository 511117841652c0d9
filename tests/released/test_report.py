from zipfile import ZipFile

import pytest

from lynx import report


@pytest.fixture
def pdf(released):
    """With its JSON beside it: two readers, an amendment, an adjudication, a caliper and a pin."""
    with ZipFile(released / "session.zip") as archive:
        archive.extractall(released)
    return released / "reports/exam-0001.pdf"


def test_a_report_with_signed_reads_is_intact_and_is_recomputed(pdf):
    verification = report.verify(pdf)
    assert verification.status == "intact", str(verification)
    assert {"JSON", "Reads", "PDF", "Results"} <= {c.name for c in verification.checks if c.passed}


def test_a_sessions_archive_is_intact(released):
    found = report.verify_all(released / "session.zip")
    assert {name: one.status for name, one in found.items()} == dict.fromkeys(
        ["session.json", "reports/exam-0001.json"], "intact"
    )
