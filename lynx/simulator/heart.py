"""One heartbeat as a moving cardiac vector, and the twelve leads that look at it.

Vectors are in mV along (the patient's left, down, front). Each part of the heart adds one lobe:
a fixed direction whose strength rises and falls while that part is being activated.
"""

from dataclasses import dataclass

import numpy as np

# Rows are I, II and V1-V6. The other limb leads are computed from I and II, as a cart does.
LEAD_VECTORS = np.array(
    [
        (0.95, -0.05, 0.0),
        (0.45, 0.95, 0.0),
        (-0.45, -0.15, 0.85),
        (0.10, -0.15, 1.45),
        (0.80, 0.10, 1.30),
        (1.30, 0.20, 0.70),
        (1.25, 0.20, 0.15),
        (1.00, 0.15, -0.18),
    ]
)
# The right atrium and ventricle lie just under V1, which sees more of them than a single vector explains.
NEAR_V1 = np.array([0.0, 0.0, 1.0, 0.3, 0.05, 0.0, 0.0, 0.0])


@dataclass(frozen=True)
class Lobe:
    timing: tuple[float, float, float]  # start, peak and end, as shares of the wave's duration
    vector_mv: tuple[float, float, float]
    near_v1_mv: float = 0.0


@dataclass(frozen=True)
class Ventricles:
    qrs_ms: float  # typical for this conduction
    qrs: tuple[Lobe, ...]
    st: tuple[Lobe, ...]  # spans the end of the QRS to the end of the T wave
    t: tuple[Lobe, ...]
    pr_ms: float = 160


P_WAVE = (
    Lobe((0.0, 0.40, 0.75), (0.035, 0.085, 0.035), 0.05),  # right atrium
    Lobe((0.28, 0.64, 1.0), (0.060, 0.050, -0.015), -0.01),  # left atrium: the late dip in V1
)
# Starts with the P wave's end and is mostly buried in the QRS; it tilts the PR segment down a little.
ATRIAL_RECOVERY = (Lobe((0.0, 0.4, 1.0), (-0.010, -0.016, 0.0)),)
# The two axes of the loop that fibrillatory waves trace.
F_WAVE = (Lobe((0, 0, 0), (0.004, 0.030, 0.008), 0.045), Lobe((0, 0, 0), (0.014, -0.012, 0.010), 0.02))
VF_WAVE = (Lobe((0, 0, 0), (0.25, 0.40, 0.10)), Lobe((0, 0, 0), (-0.15, 0.10, 0.45)))
# One turn around the tricuspid valve: a sawtooth that points down in II, III and aVF, and up in V1.
FLUTTER_WAVE = (Lobe((0.0, 0.7, 1.0), (0.0, -0.22, 0.0)), Lobe((0.45, 0.7, 1.0), (0.0, 0.0, 0.02), 0.08))
PACING_SPIKE = (Lobe((0, 0, 0), (0.6, -2.2, -1.4)),)

T_TIMING = (0.0, 0.60, 1.0)  # a T wave rises more slowly than it falls
ST_TIMING = (0.0, 0.45, 0.95)
CONDUCTIONS = {
    "normal": Ventricles(
        qrs_ms=90,
        qrs=(
            Lobe((0.0, 0.16, 0.38), (-0.08, -0.04, 0.14), 0.03),  # septum, left to right: r in V1, q in V6
            Lobe((0.16, 0.39, 0.60), (0.42, 0.36, 0.30)),  # apex and front wall
            Lobe((0.29, 0.50, 0.74), (0.58, 0.52, -0.46)),  # left free wall
            Lobe((0.46, 0.67, 1.0), (-0.17, -0.09, -0.56)),  # base
        ),
        st=(Lobe(ST_TIMING, (0.025, 0.015, 0.065)),),
        t=(Lobe(T_TIMING, (0.21, 0.17, 0.17)), Lobe((0.0, 0.4, 0.8), (-0.02, 0.0, 0.04))),
    ),
    "RBBB": Ventricles(
        qrs_ms=146,
        qrs=(
            Lobe((0.0, 0.10, 0.23), (-0.07, -0.03, 0.16), 0.08),  # the septum starts as usual
            Lobe((0.10, 0.24, 0.38), (0.40, 0.30, 0.22)),
            Lobe((0.17, 0.31, 0.47), (0.42, 0.36, -0.26)),
            # The right ventricle follows late and slowly, cell to cell: R' in V1, wide S in I and V6.
            Lobe((0.36, 0.54, 0.86), (-0.29, -0.12, 0.06), 0.36),
            Lobe((0.50, 0.73, 1.0), (-0.21, -0.09, 0.09), 0.56),
        ),
        st=(Lobe(ST_TIMING, (0.025, 0.015, 0.0), -0.04),),
        t=(Lobe(T_TIMING, (0.20, 0.15, 0.04), -0.16),),
    ),
    "LBBB": Ventricles(
        qrs_ms=156,
        qrs=(
            Lobe((0.0, 0.10, 0.22), (0.05, 0.05, 0.11)),  # the septum starts on the right: no q in I or V6
            Lobe((0.11, 0.41, 0.93), (0.16, 0.0, -1.5)),  # across the septum and backwards: deep S in V1-V3
            Lobe((0.08, 0.34, 0.62), (0.56, 0.22, 0.0)),  # these two make the notched R of I, aVL and V6
            Lobe((0.40, 0.67, 1.0), (0.76, -0.06, -0.05)),
        ),
        st=(Lobe((0.0, 0.42, 0.95), (-0.10, 0.0, 0.25)),),
        t=(Lobe(T_TIMING, (-0.15, 0.10, 0.46)),),
    ),
    "pre_excitation": Ventricles(
        qrs_ms=140,
        qrs=(
            Lobe((0.0, 0.48, 0.72), (0.50, 0.05, 0.36), 0.25),  # from the accessory pathway: the delta wave
            Lobe((0.38, 0.55, 0.74), (0.55, 0.40, -0.05)),  # the AV node's impulse catches up
            Lobe((0.60, 0.76, 1.0), (-0.12, -0.08, -0.30)),
        ),
        st=(Lobe(ST_TIMING, (-0.03, 0.0, -0.02)),),
        t=(Lobe(T_TIMING, (0.06, 0.16, 0.06)),),
        pr_ms=105,
    ),
    # From the left ventricle's lower wall, cell to cell: upright in V1, and pointing away from the feet.
    "ventricular": Ventricles(
        qrs_ms=160,
        qrs=(Lobe((0.0, 0.42, 0.8), (-0.25, -0.85, 0.55), 0.4), Lobe((0.35, 0.66, 1.0), (-0.5, -0.5, 0.1))),
        st=(Lobe((0.0, 0.42, 0.95), (0.08, 0.15, -0.08)),),
        t=(Lobe(T_TIMING, (0.16, 0.30, -0.14)),),
    ),
    # From the right ventricle's apex: upwards and backwards, so negative in II, III and the chest leads.
    "paced": Ventricles(
        qrs_ms=170,
        qrs=(Lobe((0.0, 0.38, 0.85), (0.10, -0.90, -0.85)), Lobe((0.35, 0.65, 1.0), (0.30, -0.55, -0.35))),
        st=(Lobe((0.0, 0.42, 0.95), (-0.04, 0.14, 0.14)),),
        t=(Lobe(T_TIMING, (-0.06, 0.32, 0.28)),),
    ),
}


def lead_gains(lobes: tuple[Lobe, ...]) -> np.ndarray:
    """(8, lobes): how strongly each measured lead sees each lobe, in mV."""
    vectors = np.array([lobe.vector_mv for lobe in lobes])
    return LEAD_VECTORS @ vectors.T + np.outer(NEAR_V1, [lobe.near_v1_mv for lobe in lobes])


def wave(lobes: tuple[Lobe, ...], phase: np.ndarray) -> np.ndarray:
    """(8, samples) in mV at `phase`, which runs from 0 to 1 over the wave; exactly zero outside it."""
    ramps = np.array([np.interp(phase, lobe.timing, (0, 1, 0)) for lobe in lobes])
    # Under a power of 2 a lobe leaves the baseline so gently that no reader could find its true edge.
    return lead_gains(lobes) @ np.sin(ramps * np.pi / 2) ** 1.6


def twelve_leads(measured: np.ndarray) -> np.ndarray:
    """I, II and V1-V6 -> the twelve leads, by Einthoven's and Goldberger's relations."""
    one, two = measured[:2]
    return np.vstack([one, two, two - one, -(one + two) / 2, one - two / 2, two - one / 2, measured[2:]])
