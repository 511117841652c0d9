"""EDF, EDF+ and BDF."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import edfio
import numpy as np

from lynx.errors import UnreadableFile
from lynx.readers import limits
from lynx.readers.facts import age_between, sex_letter
from lynx.readers.leads import lead_named
from lynx.readers.recording import Recording
from lynx.readers.units import millivolts

_FIXED_HEADER_BYTES = 256
_OTHER_SIGNAL = re.compile("mark|event|status|trig|resp|pace", re.IGNORECASE)


def load(path: Path) -> Recording:
    with path.open("rb") as file:
        header = file.read(_FIXED_HEADER_BYTES * (1 + limits.CHANNELS))
    is_bdf = header.startswith(b"\xff")
    _check_length(header, path.stat().st_size, sample_bytes=3 if is_bdf else 2)
    if is_bdf:  # edfio can only read these whole
        limits.check_size(path.stat().st_size, limits.FILE_BYTES)
    edf = (edfio.read_bdf if is_bdf else edfio.read_edf)(path, header_encoding="latin-1")
    if edf.reserved.endswith("+D") and not edf.is_continuous:
        raise UnreadableFile("The recording has gaps (EDF+D), so its beats cannot be timed.")

    signals = _ecg_signals(edf.signals)
    if not signals:
        raise UnreadableFile("The file holds no ECG samples.")
    fs = signals[0].sampling_frequency
    if any(s.digital_min == s.digital_max or s.physical_min == s.physical_max for s in signals):
        raise UnreadableFile("The header gives a lead an empty range, so its samples have no scale.")
    return Recording(
        lambda start, stop: np.array([signal.get_data_slice(start / fs, stop / fs) for signal in signals]),
        channels=len(signals),
        samples=edf.num_data_records * signals[0].samples_per_data_record,
        fs=round(fs, 3),
        names=[signal.label for signal in signals],
        mv_per_unit=[millivolts(signal.physical_dimension) for signal in signals],
        left_out=tuple(k for k, it in enumerate(edf.signals) if all(it is not kept for kept in signals)),
        age_years=_age(edf),
        sex=sex_letter(edf.patient.sex) if "+" in edf.reserved else None,
    )


def _ecg_signals(signals: Sequence[Any]) -> list[Any]:
    """Without the markers, breathing and other channels that a recorder adds."""
    for is_ecg in (
        lambda signal: lead_named(signal.label),
        lambda signal: re.search("(?i)ecg|ekg", signal.label) and not _OTHER_SIGNAL.search(signal.label),
        lambda signal: millivolts(signal.physical_dimension) and not _OTHER_SIGNAL.search(signal.label),
    ):
        if chosen := list(filter(is_ecg, signals)):
            signals = chosen
            break
    rates = Counter(signal.sampling_frequency for signal in signals)
    return [signal for signal in signals if signal.sampling_frequency == rates.most_common(1)[0][0]]


def _check_length(header: bytes, size: int, sample_bytes: int) -> None:
    """edfio only warns about a file that is cut short."""
    records, signals = int(header[236:244]), int(header[252:256])
    limits.check(signals, limits.CHANNELS, "The number of channels")
    counts_at = _FIXED_HEADER_BYTES + 216 * signals
    per_record = sum(int(header[at : at + 8]) for at in range(counts_at, counts_at + 8 * signals, 8))
    limits.check(per_record, limits.VALUES, "The number of samples in a data record")
    declared = _FIXED_HEADER_BYTES * (1 + signals) + records * per_record * sample_bytes
    if size < declared:
        raise UnreadableFile(f"The file is cut short: it holds {size:,} of {declared:,} declared bytes.")


def _age(edf: edfio.Edf | edfio.Bdf) -> float | None:
    with suppress(ValueError):  # plain EDF and anonymised files have no such dates
        return age_between(edf.patient.birthdate, edf.startdate)
    return None
