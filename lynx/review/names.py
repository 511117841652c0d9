"""The names that people type, and who counts as the same reader."""

from __future__ import annotations

import unicodedata
from dataclasses import dataclass

from lynx.errors import LynxError

# These stand where a reader's name would, so no reader may take one.
MODEL, REFERENCE, CONCLUSION = RESERVED_NAMES = ("Model", "Reference", "Conclusion")
MAX_NAME_CHARS = 200
# Persian and Indic spelling needs these joiners and marks of direction, which Python calls unprintable.
_WITHOUT_JOINERS = str.maketrans("", "", "\u200c\u200d\u200e\u200f\u061c")


class Refused(LynxError):
    """The step does not apply to the review as it stands, so repeating it will not help."""


def clean_name(text: str, what: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", text).split())
    letters = name.translate(_WITHOUT_JOINERS).strip()
    if not letters or len(name) > MAX_NAME_CHARS or not letters.isprintable():
        raise Refused(f"{what} must have 1 to {MAX_NAME_CHARS} printable characters.")
    return name


@dataclass(frozen=True)
class Reader:
    name: str
    verified: bool = False  # True when the name comes from a login

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", clean_name(self.name, "A reader's name"))
        if self.key in map(str.casefold, RESERVED_NAMES):
            raise Refused(f"A reader cannot be called {self.name}, because summaries use that word.")

    @property
    def key(self) -> str:
        """Who this is, whatever the letter case. In a login's "Name (address)", the name may change."""
        name = self.name.rpartition(" (")[2].removesuffix(")") if self.verified else self.name
        return name.translate(_WITHOUT_JOINERS).casefold()
