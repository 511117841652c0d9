"""Which alerts are raised together. One that explains the trace silences those that it would mislead."""

from __future__ import annotations

from lynx.waves.alerts import KINDS, Alert, suspect
from lynx.waves.screen import beat_rules, rhythm_rules
from lynx.waves.screen.signs import Signs, at


def raise_alerts(signs: Signs) -> tuple[Alert, ...]:
    """Gravest first."""
    if span_s := signs.rhythm.chaotic_s:
        return (suspect("chaotic", f"ventricular fibrillation, or an artefact like it, {at(span_s)}"),)
    found = [rhythm_rules.pause(signs), *(_with_beats(signs) if signs.evidence.shapes else ())]
    return tuple(sorted(filter(None, found), key=lambda alert: list(KINDS).index(alert.code)))


def _with_beats(signs: Signs) -> list[Alert | None]:
    # A wrong time scale never silences an urgent alert: hyperkalaemia also widens every wave.
    time_scale, tachycardia = beat_rules.time_scale(signs), rhythm_rules.tachycardia(signs)
    wide = tachycardia is not None and tachycardia.code == "wide_tachycardia"
    inverted = None if wide else beat_rules.inverted(signs)
    by_shape = not (time_scale or wide or inverted)
    atrial, ventricular = beat_rules.paced_beats(signs, by_shape)
    paced = beat_rules.paced(signs, atrial, ventricular)
    found = [time_scale, tachycardia, inverted, paced, beat_rules.repeated(signs)]
    if not wide and ventricular.mean() <= 0.5:  # a pacemaker is expected to ignore P waves
        found.append(
            rhythm_rules.av_block(signs) or (None if time_scale or paced else rhythm_rules.escape(signs))
        )
    if not (time_scale or wide):
        found.append(rhythm_rules.flutter(signs))
    if by_shape and not paced:
        found.append(beat_rules.pre_excitation(signs))
    if not (time_scale or tachycardia or signs.rhythm.atria == "flutter"):
        found.append(beat_rules.long_qt(signs))
    return found
