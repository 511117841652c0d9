"""A tracing under a probe: what a model is asked to score."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from lynx.exam import LEADS, Exam
from lynx.probes.edits import edit
from lynx.probes.normal import draw_normal, normal_beat, parts_of
from lynx.probes.probe import INTACT, Probe
from lynx.probes.spans import Spans, displace, inside_spans, region_spans
from lynx.probes.time_map import Retimed, looped, resample
from lynx.waves.filter import FS, bridge_gaps
from lynx.waves.strip import Strip
from lynx.waves.tracing import Tracing

T = TypeVar("T")


@dataclass(frozen=True)
class Edited:
    """Nothing is computed until asked for. Then an edit that cannot be made raises `InfeasibleProbe`."""

    tracing: Tracing
    probe: Probe = INTACT
    # Two finer edits, for audits:
    patch: tuple[int, int] | None = None  # a normal wave in one lead and one of `normal.PARTS`
    displaced: float | None = None  # what is deleted slides this far round the cycle; see `spans.displace`

    @property
    def key(self) -> Hashable:
        """For the tracing's own cache, which must not refer back to it."""
        return self.probe, self.patch, self.displaced

    @property
    def changes_signal(self) -> bool:
        return self.probe.changes_signal or self.patch is not None

    @property
    def kept_leads(self) -> np.ndarray:
        """(12,) bool."""
        return np.array([self.probe.leads is None or lead in self.probe.leads for lead in LEADS])

    @property
    def strip(self) -> Strip:
        """The filtered signal with its beats and marks. Deleted regions and dropped leads are still in it."""
        return self.from_signal("strip", self._edit_strip) if self.changes_signal else self.tracing.strip

    @property
    def spans(self) -> Spans:
        probe = self.probe
        key = "spans", probe.signal_part(), probe.regions, probe.availability
        spans = self.tracing.cache.small(key, lambda: region_spans(self.strip, *key[2:]))
        if self.displaced is None:
            return spans
        return {
            region: displace(span, self.strip, self.displaced) if region in probe.delete else span * np.nan
            for region, span in spans.items()
        }

    def from_signal(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Remember what depends only on the edited signal, for the edits that share it."""
        cache = self.tracing.cache
        memo = cache.large if self.changes_signal else cache.kept
        return memo((key, self.probe.signal_part(), self.patch), compute)

    def recorded(self) -> Exam:
        """The exam as it was read, with every edit made: a deleted region is a line, a dropped lead absent.

        It is as long as the recording. A longer edit is cut, and a shorter one repeats its beats.
        """
        exam, signal = self.tracing.exam, self.tracing.exam.signal
        if self.changes_signal or self.probe.delete:
            at = looped(self.strip, np.arange(signal.shape[1]) * FS / exam.fs)
            signal = self.apply(bridge_gaps(signal), exam.fs, at)
            if self.probe.delete:
                signal = bridge_gaps(
                    np.where(inside_spans(self.spans, self.probe.delete, at), np.nan, signal)
                )
        elif self.probe.leads is None:
            return exam
        return replace(exam, signal=np.where((exam.present & self.kept_leads)[:, None], signal, np.nan))

    def apply(self, signal: np.ndarray, fs: float, at: np.ndarray) -> np.ndarray:
        """Any version of the recording, with the time maps and normal waves, at instants of `strip`."""
        strip = self.strip
        if isinstance(strip, Retimed):
            signal = resample(signal, fs, strip.source(at) / FS)
        return self._with_normal_waves(signal, strip, at)

    def _edit_strip(self) -> Strip:
        strip = edit(self.tracing.strip, self.probe)
        return replace(strip, mv=self._with_normal_waves(strip.mv, strip, np.arange(strip.mv.shape[1])))

    def _with_normal_waves(self, signal: np.ndarray, strip: Strip, at: np.ndarray) -> np.ndarray:
        if not self.probe.normal and self.patch is None:
            return signal
        where = np.outer(strip.usable, parts_of(self.probe.normal))
        if self.patch is not None:
            where[self.patch] = True
        gain = 1 if self.tracing.exam.calibrated else strip.scale_mv / normal_beat().scale_mv
        return draw_normal(signal, strip, at, where, gain)
