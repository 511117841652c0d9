"""One textbook example of each label and of sinus rhythm. The model is never trained on them."""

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
TEACHING_POINTS = {
    "sinus": "A P wave, upright in II, comes before every narrow QRS at a steady rate.",
    "1dAVb": "Every P wave is conducted, but PR is longer than one large square.",
    "RBBB": "A wide QRS with rsR' and an inverted T in V1, and a broad S in I and V6.",
    "LBBB": "A wide QRS with a broad notched R and no q in I and V6, a deep S in V1, and discordant ST-T.",
    "SB": "Sinus P waves and narrow QRS complexes, more than six large squares apart.",
    "AF": "Irregularly irregular RR, no P waves, and fibrillatory waves that show best in V1.",
    "ST": "Sinus P waves close behind the T waves, with QRS complexes under three large squares apart.",
}


def teaching_cases() -> dict[str, Exam]:
    """Synthetic exams keyed by "sinus" and by label."""
    return {key: _teaching_case(key) for key in SETTINGS}


@cache
def _teaching_case(key: str) -> Exam:
    exam = simulate(**SETTINGS[key], seed=list(SETTINGS).index(key)).exam
    return replace(exam, name=f"Synthetic: {KNOWN[key].name if key in KNOWN else 'Sinus rhythm'}")
