"""One textbook example of each label, of sinus rhythm, and of each rhythm that raises an alert."""

from dataclasses import replace
from functools import cache
from typing import Any

from lynx.exam import Exam
from lynx.labels import KNOWN
from lynx.simulator.simulation import simulate

SETTINGS: dict[str, dict[str, Any]] = {
    "sinus": {"heart_rate_bpm": 70},
    "1dAVb": {"heart_rate_bpm": 66, "pr_ms": 260},
    "RBBB": {"heart_rate_bpm": 72, "conduction": "RBBB"},
    "LBBB": {"heart_rate_bpm": 74, "conduction": "LBBB"},
    "SB": {"heart_rate_bpm": 44, "pr_ms": 168},
    "AF": {"heart_rate_bpm": 92, "rhythm": "AF"},
    "ST": {"heart_rate_bpm": 118, "pr_ms": 140},
}
# By key: a name, and the settings.
WITH_ALERTS: dict[str, tuple[str, dict[str, Any]]] = {
    "wenckebach": ("Wenckebach block", {"rhythm": "wenckebach"}),
    "2:1_block": ("2:1 AV block", {"rhythm": "2:1_block", "pr_ms": 220}),
    "complete_block": ("Complete AV block", {"rhythm": "complete_block", "conduction": "LBBB"}),
    "pause": ("Sinus pause", {"pause_s": 3.2}),
    "flutter": ("Atrial flutter", {"rhythm": "flutter"}),
    "SVT": ("Supraventricular tachycardia", {"rhythm": "SVT"}),
    "VT": ("Ventricular tachycardia", {"rhythm": "VT"}),
    "VF": ("Ventricular fibrillation", {"rhythm": "VF"}),
    "pre_excitation": ("Pre-excitation", {"conduction": "pre_excitation"}),
    "paced": ("Ventricular pacing", {"rhythm": "paced"}),
    "long_qt": ("Long QT", {"heart_rate_bpm": 62, "qt_at_60_ms": 540}),
}
TEACHING_POINTS = {
    "sinus": "A P wave, upright in II, comes before every narrow QRS at a steady rate.",
    "1dAVb": "Every P wave is conducted, but PR is longer than one large square.",
    "RBBB": "A wide QRS with rsR' and an inverted T in V1, and a broad S in I and V6.",
    "LBBB": "A wide QRS with a broad notched R and no q in I and V6, a deep S in V1, and discordant ST-T.",
    "SB": "Sinus P waves and narrow QRS complexes, more than six large squares apart.",
    "AF": "Irregularly irregular RR, no P waves, and fibrillatory waves that show best in V1.",
    "ST": "Sinus P waves close behind the T waves, with QRS complexes under three large squares apart.",
    "wenckebach": "PR grows from beat to beat until a P wave is blocked, so the beats come in groups.",
    "2:1_block": "Every second P wave is blocked, just after the T wave. The sinus rate is twice as fast.",
    "complete_block": "P waves and wide QRS complexes each keep a steady rate of their own.",
    "pause": "Neither a P wave nor a QRS comes for over three seconds.",
    "flutter": "A sawtooth at 300/min in II, III and aVF, of which every fourth wave is conducted.",
    "SVT": "Narrow QRS complexes, fast and regular, with no P wave before them.",
    "VT": "Wide QRS complexes, fast and regular, with no P wave before them.",
    "VF": "Sinus beats give way to waves of changing size and spacing, with no QRS or baseline.",
    "pre_excitation": "A short PR, and a delta wave that slurs and widens the QRS.",
    "paced": "A spike starts each wide QRS, which is negative in II, III and the chest leads.",
    "long_qt": "The T wave ends past the middle of the RR interval, after a narrow QRS.",
}


def teaching_cases() -> dict[str, Exam]:
    """Synthetic exams keyed by "sinus" and by label."""
    return {key: _teaching_case(key) for key in SETTINGS}


def alert_cases() -> dict[str, Exam]:
    """Synthetic exams of what the six labels do not describe. Each raises one alert."""
    return {key: _alert_case(key) for key in WITH_ALERTS}


@cache
def _alert_case(key: str) -> Exam:
    name, settings = WITH_ALERTS[key]
    return replace(simulate(**settings).exam, name=f"Synthetic: {name}")


@cache
def _teaching_case(key: str) -> Exam:
    exam = simulate(**SETTINGS[key], seed=list(SETTINGS).index(key)).exam
    return replace(exam, name=f"Synthetic: {KNOWN[key].name if key in KNOWN else 'Sinus rhythm'}")
