"""LYNX-ECG: read a 12-lead ECG, score it with a graph neural network or any other model, and test why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lynx.errors import CannotScore, InfeasibleProbe, LynxError, UnreadableFile
from lynx.exam import LEADS, Exam
from lynx.labels import LABELS

if TYPE_CHECKING:
    from lynx.case import Case, analyze
    from lynx.model.waveform import WaveformModel
    from lynx.probes.probe import Probe
    from lynx.readers import read
    from lynx.waves.corrections import Corrections

# Imported on first use: torch takes seconds to load, which `lynx --help` should not pay.
_HOMES = {
    "Case": "lynx.case",
    "analyze": "lynx.case",
    "WaveformModel": "lynx.model.waveform",
    "Probe": "lynx.probes.probe",
    "read": "lynx.readers",
    "Corrections": "lynx.waves.corrections",
}

__all__ = [
    "LABELS",
    "LEADS",
    "CannotScore",
    "Case",
    "Corrections",
    "Exam",
    "InfeasibleProbe",
    "LynxError",
    "Probe",
    "UnreadableFile",
    "WaveformModel",
    "analyze",
    "read",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lynx' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
