"""Edits of a strip's time axis. Each is pure, moves all leads together, and carries the marks along."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from lynx.errors import InfeasibleProbe
from lynx.probes.normal import restore_durations
from lynx.probes.probe import Probe
from lynx.probes.retime import retime, scale_cycles
from lynx.probes.time_map import splice, stretch_beats, warp
from lynx.waves.measurements import measured_beats
from lynx.waves.strip import Strip


def edit(strip: Strip, probe: Probe) -> Strip:
    """The strip after the probe's sequence and timing edits. Normal waves only get their room."""
    if not probe.changes_signal:
        return strip
    if len(strip.r) < 3:
        raise InfeasibleProbe("Changing the beats needs at least three of them.")
    if probe.sequence:
        strip = resequence(strip, probe.sequence)
    if probe.normal:
        strip = restore_durations(strip, probe.normal)
    if probe.rate_mode == "uniform" and probe.heart_rate is not None:
        strip, probe = scale_cycles(strip, probe.heart_rate), replace(probe, heart_rate=None)
    return retime(strip, probe) if probe.retimes else strip


def resequence(strip: Strip, sequence: str) -> Strip:
    """The first and last beats are cut short by the recording, so only interior ones are moved or copied."""
    durations = np.diff(strip.bounds)
    order = np.arange(len(durations))
    if sequence == "shuffled":
        order[1:-1] = np.random.default_rng(0).permutation(order[1:-1])  # seeded: a report must repeat
        return splice(strip, order)
    if sequence == "equalized":
        durations[1:-1] = np.round(np.median(durations[1:-1]))
        return stretch_beats(strip, durations)
    template = splice(strip, np.full_like(order, _typical_beat(strip)))
    if sequence == "template":
        return template
    return _restore_timing(template, strip)


def _typical_beat(strip: Strip) -> int:
    """The interior beat nearest the median duration, among those of the shape that is measured.

    The paper goes by duration alone, and a premature ventricular beat with its pause lasts a normal time.
    """
    usual = measured_beats(strip, strip.global_marks)[1:-1]
    durations = np.diff(strip.bounds)[1:-1]
    return 1 + int(np.lexsort((np.abs(durations - np.median(durations)), ~usual))[0])


def _restore_timing(template: Strip, original: Strip) -> Strip:
    """Each R peak and each boundary between beats goes back to where it was, which restores RR exactly."""
    old, new = (np.sort(np.r_[strip.r, strip.bounds[1:-1]]) for strip in (template, original))
    return warp(template, old, new)
