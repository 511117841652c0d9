"""Audit reports: the PDF, the JSON inside it that holds every number, and the check of both."""

from lynx.report.checks import Verification
from lynx.report.files import Report, build, file_stem, session_zip, write_archive
from lynx.report.verification import verify, verify_all

__all__ = [
    "Report",
    "Verification",
    "build",
    "file_stem",
    "session_zip",
    "verify",
    "verify_all",
    "write_archive",
]
