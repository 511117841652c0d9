"""Exams with known faults, made from the simulator's."""

from dataclasses import replace

import numpy as np

from lynx.simulator import simulate
from lynx.waves.delineation import delineate
from lynx.waves.prepare import prepare


def strip_of(exam):
    return delineate(prepare(exam))


def with_leads(exam, leads, values):
    signal = exam.signal.copy()
    signal[leads] = values
    return replace(exam, signal=signal)


def times_s(exam):
    return np.arange(exam.signal.shape[1]) / exam.fs


def with_bumps(exam, at_s, width_s, mv):
    """The exam with a Gaussian bump at each time; `mv` is its height in each lead."""
    bumps = np.exp(-0.5 * ((times_s(exam) - np.asarray(at_s)[:, None]) / width_s) ** 2).sum(axis=0)
    return replace(exam, signal=exam.signal + np.reshape(mv, (-1, 1)) * bumps)


def lead_pattern(first, second, chest):
    """Twelve heights that obey Einthoven's and Goldberger's relations."""
    return [
        first,
        second,
        second - first,
        -(first + second) / 2,
        first - second / 2,
        second - first / 2,
        *chest,
    ]


def bigeminy():
    """Sinus beats at 36/min, each followed by a wide ectopic beat; and the time of every beat."""
    truth = simulate(heart_rate_bpm=36)
    ectopic_s = truth.r_s[truth.r_s < 9] + 0.62
    pattern = np.array(lead_pattern(-0.8, -1.6, [1.5, 1.5, 0.8, -1, -1.4, -1.2]))
    exam = with_bumps(
        with_bumps(truth.exam, ectopic_s, 0.03, pattern), ectopic_s + 0.26, 0.06, -0.3 * pattern
    )
    return exam, np.sort(np.concatenate([truth.r_s, ectopic_s]))


def paced():
    """Dual-chamber pacing: tall spikes before each P wave and each wide QRS."""
    truth = simulate(conduction="LBBB", pr_ms=200)
    spikes_s = np.round(truth.marks_s[:, [0, 2]].ravel() * 500) / 500
    return with_bumps(truth.exam, spikes_s, 0.001, lead_pattern(3, 7, [-5, -6, -4, 3, 4, 4])), truth.r_s
