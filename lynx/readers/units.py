"""Units of voltage and time as files and people write them."""

import re
from functools import lru_cache

SECONDS = (
    dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0)
    | dict.fromkeys(("ms", "msec", "millisecond", "milliseconds"), 1e-3)
    | dict.fromkeys(("us", "μs", "usec", "microsecond", "microseconds"), 1e-6)
)
_PREFIX_MV = {"": 1e3, "m": 1.0, "milli": 1.0, "u": 1e-3, "μ": 1e-3, "mc": 1e-3, "micro": 1e-3, "n": 1e-6}
_PREFIX_MV["âμ"] = 1e-3  # µ written in UTF-8 and read as Latin-1, as XML and EDF headers are
_UNIT = re.compile(
    rf"(\d*[.,]?\d+(?:e[-+]?\d+)?)?\s*({'|'.join(_PREFIX_MV)})v(?:olts?)?(?:\s*(?:/|per)\s*lsb)?"
)


@lru_cache(maxsize=256)
def millivolts(unit: str | None) -> float | None:
    """How many mV one `unit` is: "uV" gives 0.001 and "4.88 µV" 0.00488. None if it is no voltage."""
    match = _UNIT.fullmatch((unit or "")[:40].replace(" ", "").strip().casefold())
    if not match:
        return None
    size = float((match[1] or "1").replace(",", ".")) * _PREFIX_MV[match[2]]
    return size if 1e-12 < size < 1e6 else None
