"""Failures and file names as a terminal should show them."""

import os

from lynx.errors import CannotScore, LynxError
from lynx.readers.details import MissingDetails, SeveralExams

_OPTIONS = {"fs": "--fs (in Hz)", "unit": "--unit (mV, uV)", "leads": "--lead-order (standard, or a list)"}


def failure(error: Exception) -> str:
    """One sentence, in which options are spelt as the command line takes them."""
    if isinstance(error, MissingDetails):
        return error.asking_for(_OPTIONS)
    if isinstance(error, SeveralExams):
        return error.asking_for("--record ")
    if isinstance(error, CannotScore):
        return f"Cannot score. {error}"
    if isinstance(error, LynxError):
        return printable(str(error))
    if isinstance(error, OSError) and error.strerror:
        return printable(f"{error.strerror}: {error.filename}." if error.filename else f"{error.strerror}.")
    if os.environ.get("LYNX_DEBUG"):
        raise error
    return f"LYNX-ECG met a fault of its own ({type(error).__name__}); set LYNX_DEBUG=1 to see where."


def printable(text: str) -> str:
    """Control characters in a file's name could forge lines of output or drive the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def lines(result: object) -> str:
    return "\n".join(map(printable, str(result).split("\n")))
