"""Whether a call survives what should not decide it: the order of beats, nuisance changes, the heart rate."""

from __future__ import annotations

from lynx.audit.scoring import Trials, intact, remembered, try_edits, try_probes
from lynx.model.interface import Model
from lynx.probes.edited import Edited
from lynx.probes.nuisance import CHANGES
from lynx.probes.probe import SEQUENCES, Probe
from lynx.waves.tracing import Tracing

ORDINARY_RATES_BPM = (50, 60, 70, 90, 110)


@remembered
def sequence_tests(tracing: Tracing, model: Model) -> Trials[str]:
    trials = try_probes(tracing, model, (Probe(sequence=name) for name in SEQUENCES))
    title = "Probability after rearranging the beats"
    return Trials(title, model.labels, dict(zip(SEQUENCES, trials, strict=True)), SEQUENCES)


@remembered
def nuisance_tests(tracing: Tracing, model: Model) -> Trials[str]:
    """By key of `CHANGES`. Those that would change nothing in this recording are left out."""
    intact(tracing, model)  # which refuses an exam that has no beats to shift or repeat
    changed = {key: found for key, change in CHANGES.items() if (found := change.apply(tracing))}
    trials = try_edits(tracing, model, [Edited(each) for each in changed.values()])
    title, names = "Probability after changes that should not matter", {k: CHANGES[k].phrase for k in changed}
    return Trials(title, model.labels, dict(zip(changed, trials, strict=True)), names)


@remembered
def rate_tests(tracing: Tracing, model: Model) -> Trials[int]:
    """Only the pause between beats changes: every wave and interval stays as it was recorded."""
    probes = (Probe(heart_rate=bpm, rate_mode="preserve") for bpm in ORDINARY_RATES_BPM)
    trials = dict(zip(ORDINARY_RATES_BPM, try_probes(tracing, model, probes), strict=True))
    names = {bpm: f"{bpm} beats/min" for bpm in trials}
    return Trials("Probability at other heart rates, with the same waves", model.labels, trials, names)
