"""Until the session's exports use `Case`."""

from lynx.case import Case as PacedCase

__all__ = ["PacedCase"]
