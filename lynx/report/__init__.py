"""Audit reports: a JSON twin that holds everything, the PDF drawn from it, and the check of both."""

from lynx.report.files import Report, build, file_stem, session_zip, write_archive
from lynx.report.verification import Verification, verify, verify_all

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
