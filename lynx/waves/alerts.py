"""What an alert is, and which calls each kind rules out."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from lynx.labels import LABELS

BUNDLE_BLOCKS = frozenset({"RBBB", "LBBB"})
SINUS_RATES = frozenset({"SB", "ST"})
# An alert that withholds all six leaves no call of any model standing, whatever its labels.
EVERY_CALL = frozenset(LABELS)


@dataclass(frozen=True)
class Kind:
    name: str  # for a badge or a column
    urgent: bool
    withholds: frozenset[str]  # always; a single alert may add to them


# Gravest first, which is the order in which alerts are shown.
KINDS = {
    "chaotic": Kind("Chaotic rhythm", True, EVERY_CALL),
    "wide_tachycardia": Kind("Wide tachycardia", True, EVERY_CALL),
    "pause": Kind("Pause", True, SINUS_RATES),
    "av_block": Kind("High-degree AV block", True, SINUS_RATES | {"1dAVb"}),
    "svt": Kind("SVT", True, frozenset({"ST", "AF", "1dAVb"})),
    "flutter": Kind("Flutter", False, SINUS_RATES | {"AF", "1dAVb"}),
    "pre_excitation": Kind("Pre-excitation", False, BUNDLE_BLOCKS),
    "paced": Kind("Pacing", False, frozenset()),
    "long_qt": Kind("Long QT", False, frozenset()),
    "time_scale": Kind("Wrong time scale", False, EVERY_CALL),
    "inverted": Kind("Inverted leads", False, BUNDLE_BLOCKS),
    "repeated_beat": Kind("Repeated beat", False, SINUS_RATES | {"AF"}),
}


@dataclass(frozen=True)
class Alert:
    code: str  # a key of `KINDS`
    text: str  # one sentence, starting with "Suspected"
    urgent: bool
    withholds: frozenset[str]

    @property
    def name(self) -> str:
        return KINDS[self.code].name

    def rules_out(self, label: str) -> bool:
        return label in self.withholds or self.withholds >= EVERY_CALL


def suspect(code: str, what: str, also_withholds: Iterable[str] = ()) -> Alert:
    kind = KINDS[code]
    return Alert(code, f"Suspected {what}.", kind.urgent, kind.withholds.union(also_withholds))
