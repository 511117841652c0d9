"""A probe names an edit of an exam. Its parts combine freely, and the empty probe changes nothing."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import Any

from lynx.errors import LynxError
from lynx.exam import LEADS

REGIONS = ("PR", "QRS", "T")
REGION_PROBES = {"delete": "deleted", "normal": "made normal"}  # the two fields that take regions
RATE_MODES = {
    "adaptive": "PR and QRS kept",
    "preserve": "PR, QRS and QT kept",
    "uniform": "all intervals scaled",
}
SEQUENCES = {
    "shuffled": "beats shuffled",
    "template": "one beat repeated",
    "template_rr": "one beat repeated at the original RR",
    "equalized": "beats stretched to equal duration",
}
REGION_DEFINITIONS = {
    "lynx": "our delineator",
    "paper": "the paper's delineator",
    "fixed": "fixed windows",
    "fixed_av": "fixed windows for AV block",
    "fixed_bbb": "fixed windows for bundle-branch block",
}
AVAILABILITY = {"any": "wherever delineated", "complete": "only in beats with all three regions"}
RANGES = {"heart_rate": (20, 250), "pr_ms": (60, 600), "qrs_ms": (40, 300), "rr_variation": (0, 2)}


@dataclass(frozen=True)
class Probe:
    """Applied in this order: sequence, normal waves, timing, deletion, leads."""

    heart_rate: float | None = None  # beats/min
    rate_mode: str = "adaptive"
    pr_ms: float | None = None
    qrs_ms: float | None = None
    rr_variation: float = 1.0  # 0 makes the rhythm regular, 2 doubles its variation
    sequence: str | None = None
    delete: Collection[str] = frozenset()
    leads: Collection[str] | None = None  # those to keep; None keeps all
    regions: str = "lynx"
    availability: str = "any"
    normal: Collection[str] = frozenset()  # regions that a normal wave replaces

    def __post_init__(self) -> None:
        for name, (low, high) in RANGES.items():
            value = getattr(self, name)
            if value is None and name != "rr_variation":
                continue
            if not isinstance(value, Real) or not low <= float(value) <= high:
                raise LynxError(f"{name} must be between {low} and {high}, got {value!r}.")
            object.__setattr__(self, name, float(value))
        require_choice("rate_mode", self.rate_mode, RATE_MODES)
        require_choice("regions", self.regions, REGION_DEFINITIONS)
        require_choice("availability", self.availability, AVAILABILITY)
        if self.sequence is not None:
            require_choice("sequence", self.sequence, SEQUENCES)
        for name in REGION_PROBES:
            object.__setattr__(self, name, _subset(name, getattr(self, name) or (), REGIONS))
        if self.leads is not None:
            kept = _subset("leads", self.leads, LEADS)
            object.__setattr__(self, "leads", None if len(kept) == len(LEADS) else kept)

    @property
    def retimes(self) -> bool:
        return (self.heart_rate, self.pr_ms, self.qrs_ms, self.rr_variation) != (None, None, None, 1)

    @property
    def changes_signal(self) -> bool:
        return bool(self.retimes or self.sequence or self.normal)

    @property
    def is_empty(self) -> bool:
        return not (self.changes_signal or self.delete or self.leads is not None)

    def signal_part(self) -> Probe:
        """The edits that change the trace itself."""
        if not self.changes_signal:
            return INTACT
        mode = self.rate_mode if self.retimes else "adaptive"
        return replace(self, rate_mode=mode, delete=(), leads=None, regions="lynx", availability="any")

    def describe(self) -> str:
        parts = [SEQUENCES[self.sequence]] if self.sequence else []
        if self.normal:
            parts.append(f"{name_regions(self.normal)} made normal")
        if self.heart_rate is not None:
            parts.append(f"{self.heart_rate:g} beats/min ({RATE_MODES[self.rate_mode]})")
        parts += [f"{name} {ms:g} ms" for name, ms in (("PR", self.pr_ms), ("QRS", self.qrs_ms)) if ms]
        if self.rr_variation != 1:
            parts.append(f"RR variation x{self.rr_variation:g}")
        if self.delete:
            how = [REGION_DEFINITIONS[self.regions]] if self.regions != "lynx" else []
            how += [AVAILABILITY[self.availability]] if self.availability != "any" else []
            parts.append(f"{name_regions(self.delete)} deleted" + (f" ({', '.join(how)})" if how else ""))
        if self.leads is not None:
            kept = [lead for lead in LEADS if lead in self.leads]
            dropped = [lead for lead in LEADS if lead not in self.leads]
            few_kept = 0 < len(kept) <= len(dropped)
            parts.append(f"only {', '.join(kept)}" if few_kept else f"without {', '.join(dropped)}")
        return "; ".join(parts) or "intact"

    def to_dict(self) -> dict[str, Any]:
        """The settings that differ from the defaults, ready for JSON; `Probe(**it)` is equal to this."""
        values = {f.name: value for f in fields(self) if (value := getattr(self, f.name)) != f.default}
        for name, order in (("delete", REGIONS), ("normal", REGIONS), ("leads", LEADS)):
            if name in values:
                values[name] = [item for item in order if item in values[name]]
        return values


def name_regions(regions: Collection[str]) -> str:
    return " + ".join(region for region in REGIONS if region in regions)


def require_choice(name: str, value: object, allowed: Collection[str]) -> None:
    if not isinstance(value, str) or value not in allowed:
        raise LynxError(f"{name} must be one of {', '.join(allowed)}; got {value!r}.")


def _subset(name: str, values: Iterable[str], allowed: Collection[str]) -> frozenset[str]:
    spelling = {item.lower(): item for item in allowed}
    given = [values] if isinstance(values, str) or not isinstance(values, Iterable) else values
    items = [spelling.get(str(item).lower(), item) for item in given]
    for item in items:
        require_choice(name, item, allowed)
    return frozenset(items)


INTACT = Probe()
