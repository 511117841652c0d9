"""The one check that every stored format makes of its version."""

from lynx.errors import LynxError


def require_readable(name: object, found: object, newest: int) -> int:
    """The version `found` in the file or folder called `name`, if this release can read it."""
    if not isinstance(found, int) or isinstance(found, bool) or found < 1:
        raise LynxError(f"{name} has no valid format version, so it is damaged or not LYNX-ECG's.")
    if found > newest:
        raise LynxError(f"{name} was written by a newer LYNX-ECG; upgrade to open it.")
    return found
