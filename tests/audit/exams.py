"""Simulated exams, analysed once for all the audit tests."""

from dataclasses import replace
from functools import cache

import numpy as np
from hypothesis import strategies as st

from lynx import LEADS, Probe, analyze
from lynx.probes.probe import AVAILABILITY, RANGES, RATE_MODES, REGIONS, SEQUENCES
from lynx.simulator import simulate
from tests.audit.models import random_model

KINDS = {
    "sinus": {},
    "slow": {"heart_rate_bpm": 42},
    "fast": {"heart_rate_bpm": 125, "pr_ms": 140},
    "long PR": {"pr_ms": 300, "heart_rate_bpm": 85},
    "LBBB": {"conduction": "LBBB"},
    "AF": {"rhythm": "AF", "heart_rate_bpm": 90},
}
MISSING = ("III", "aVL", "V3", "V4")


@cache
def exam_of(kind):
    if kind in KINDS:
        return simulate(**KINDS[kind]).exam
    assert kind == "missing leads"
    exam = exam_of("sinus")
    return replace(exam, signal=np.where(np.isin(LEADS, MISSING)[:, None], np.nan, exam.signal))


@cache
def case_of(kind):
    return analyze(exam_of(kind), random_model())


kinds = st.sampled_from([*KINDS, "missing leads"])
sinus_kinds = st.sampled_from([kind for kind in KINDS if kind != "AF"])
lead_sets = st.sets(st.sampled_from(LEADS))
probes = st.builds(
    Probe,
    heart_rate=st.none() | st.floats(*RANGES["heart_rate"]),
    rate_mode=st.sampled_from(list(RATE_MODES)),
    pr_ms=st.none() | st.floats(*RANGES["pr_ms"]),
    qrs_ms=st.none() | st.floats(*RANGES["qrs_ms"]),
    rr_variation=st.just(1) | st.floats(*RANGES["rr_variation"]),
    sequence=st.none() | st.sampled_from(list(SEQUENCES)),
    delete=st.sets(st.sampled_from(REGIONS)),
    normal=st.just(()) | st.sets(st.sampled_from(REGIONS)),
    leads=st.none() | lead_sets,
    regions=st.sampled_from(["lynx", "fixed"]),
    availability=st.sampled_from(list(AVAILABILITY)),
)
