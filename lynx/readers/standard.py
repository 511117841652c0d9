"""The step that every format shares: from stored channels to a window of twelve leads in mV."""

from collections.abc import Sequence
from numbers import Real

import numpy as np

from lynx.errors import LynxError, UnreadableFile
from lynx.exam import LEADS, WINDOW_S, Exam
from lynx.readers import limits, printout, trim
from lynx.readers.details import Details, settle
from lynx.readers.leads import arrange, derive_limb_leads
from lynx.readers.recording import Recording
from lynx.text import listing

WHOLE_S = 60  # a record up to this long is read whole, to find its padding; a longer one by window
FEWEST_LEADS = 3  # one or two leads are a monitor's or a Holter's
PLAUSIBLE_SPAN_MV = (0.03, 60.0)  # of the median lead; a mix-up of V, mV and µV lands far outside


def to_exam(
    recording: Recording,
    name: str,
    *,
    start_s: float = 0.0,
    fs: float | None = None,
    unit: str | None = None,
    leads: str | Sequence[str] | None = None,
) -> Exam:
    limits.check(recording.channels, limits.CHANNELS, "The number of channels")
    limits.check(recording.samples, limits.SAMPLES, "The number of samples per lead")
    if recording.samples < 1:
        raise UnreadableFile("The file holds no ECG samples.")
    if recording.channels < 2:
        raise UnreadableFile("The file has a single channel, so it is not a 12-lead ECG.")
    details = settle(recording, fs, unit, leads)
    notes = [*recording.notes, *details.notes]

    samples = recording.samples
    if samples <= WHOLE_S * details.fs:
        whole = _trimmed(_in_mv(recording, details, slice(0, samples)), recording, details.fs, notes)
        samples = whole.shape[1]
        window = _window(start_s, samples, details.fs)
        signal = whole[:, window]
    else:
        window = _window(start_s, samples, details.fs)
        signal = _in_mv(recording, details, window)

    if derived := derive_limb_leads(signal):
        notes.append(f"Computed from the recorded limb leads: {listing(derived)}.")
    if len(derived) + sum(lead is not None for lead in details.leads) < FEWEST_LEADS:
        found = listing([lead for lead in details.leads if lead])
        raise UnreadableFile(
            f"The file has only {found} of the {len(LEADS)} standard leads, so it is not a 12-lead ECG."
        )
    doubt = _amplitude_doubt(signal)
    return Exam(
        signal=signal,
        fs=details.fs,
        name=name,
        start_s=window.start / details.fs,
        record_duration_s=None if signal.shape[1] == samples else samples / details.fs,
        age_years=recording.age_years,
        sex=recording.sex,
        cart=recording.cart,
        cart_statements=recording.cart_statements,
        calibrated=recording.calibrated and not doubt,
        notes=(*notes, doubt) if doubt else tuple(notes),
    )


def _in_mv(recording: Recording, details: Details, span: slice) -> np.ndarray:
    limits.check(
        recording.channels * (span.stop - span.start), limits.VALUES, "The number of samples to read"
    )
    with np.errstate(over="ignore", invalid="ignore"):
        mv = recording.fetch(span.start, span.stop) * details.mv_per_unit[:, None]
    mv[np.abs(mv) > 1e12] = np.nan  # infinities, and the bytes of something else read as floats
    return arrange(mv, details.leads)


def _trimmed(signal: np.ndarray, recording: Recording, fs: float, notes: list[str]) -> np.ndarray:
    stop = trim.before_pulse(signal, fs)
    if pulse := signal.shape[1] - stop:
        notes.append(f"The last {pulse / fs:.2g} s hold a calibration pulse and are left out.")
    if start := stop - trim.before_pulse(signal[:, stop - 1 :: -1], fs):
        notes.append(f"The first {start / fs:.2g} s hold a calibration pulse and are left out.")
    signal = signal[:, start:stop]
    ecg = signal[:, trim.unpadded(signal, fs, recording.always_padded)]
    if padding := signal.shape[1] - ecg.shape[1]:
        notes.append(f"{padding / fs:.3g} s of zero padding are left out.")
    if layout := printout.layout(ecg, fs):
        notes.append(
            f"The leads follow one another as on a {layout} printout, and are empty where not printed."
        )
    return printout.with_gaps(ecg, fs)


def _window(start_s: float, samples: int, fs: float) -> slice:
    if not isinstance(start_s, Real) or not 0 <= start_s * fs < samples - 0.5:
        raise LynxError(f"The window cannot start at {start_s} s: the record is {samples / fs:.1f} s long.")
    start = round(start_s * fs)
    return slice(start, min(samples, start + round(WINDOW_S * fs)))


def _amplitude_doubt(signal: np.ndarray) -> str | None:
    spans = np.fmax.reduce(signal, axis=1) - np.fmin.reduce(signal, axis=1)
    live = spans > 0
    if not live.any():
        return None
    typical = float(np.median(spans[live]))
    if not PLAUSIBLE_SPAN_MV[0] <= typical <= PLAUSIBLE_SPAN_MV[1]:
        shown = f"{typical:,.0f}" if typical > 1 else np.format_float_positional(typical, 2, fractional=False)
        return f"A typical lead spans {shown} mV, which no heart produces: the unit is probably wrong."
    sizes = (spans[live], signal[live].std(axis=1))
    if live.sum() >= 6 and any(np.ptp(size) < 0.005 * size.max() for size in sizes):
        return "Every lead has been scaled to the same size, so the amplitudes are not millivolts."
    return None
