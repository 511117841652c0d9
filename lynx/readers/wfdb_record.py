"""WFDB records: a .hea header beside its .dat or .mat signal files."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import wfdb

from lynx.errors import UnreadableFile
from lynx.readers import limits
from lynx.readers.decoding import decoded
from lynx.readers.facts import age_in_years, sex_letter
from lynx.readers.leads import arrange, lead_named, limb_misfit
from lynx.readers.recording import Recording
from lynx.readers.units import millivolts
from lynx.support.scratch import temporary_folder

_SAMPLE_BYTES = {"8": 1, "80": 1, "16": 2, "61": 2, "160": 2, "24": 3, "32": 4.0}
_SAMPLE_BYTES |= {"212": 3 / 2, "310": 4 / 3, "311": 4 / 3}
_NO_FILE = "~"
_PLAIN = re.compile(rb"[ -~\t\r\n]*")
_COMMENT = re.compile(r"(?<![\w-])<?(age|sex|gender|source)>?\s*[:=]\s*([\w.%-]+)", re.IGNORECASE)
_CODE_SCALE = "The header's mV are halved: CODE-15%'s publisher stores 2 units per mV."
_GAIN_CHECK_FRAMES = 20_000


def header_lines(text: bytes) -> list[list[str]]:
    """The fields of the record line and of each signal line."""
    lines = (line.split() for line in _lines(text))
    record, *signals = [fields for fields in lines if fields and not fields[0].startswith("#")] or [[""]]
    # Some tools write the folder that they were given into the names, though the files lie together.
    cut = max(map(record[0].rfind, "/\\")) + 1
    folder, name = re.escape(record[0][:cut]), re.escape(record[0][cut:])
    written = re.compile(rf"^{folder}(?:[\w-]+[/\\])*(?={name}\.)|^{folder}(?=.)")
    return [record, *([written.sub("", fields[0], count=1), *fields[1:]] for fields in signals)]


def signal_files(text: bytes) -> list[str]:
    """The names of the files that a header refers to."""
    return list(dict.fromkeys(fields[0] for fields in header_lines(text)[1:] if fields[0] != _NO_FILE))


@contextmanager
def open_recording(path: Path) -> Iterator[Recording]:
    limits.check_size(path.stat().st_size, limits.HEADER_BYTES, "The header")
    text = path.read_bytes()
    record_line, *signal_lines = header_lines(text)
    if len(record_line) < 2 or not record_line[1].isdecimal():
        raise UnreadableFile("The file is not a WFDB header: its first line is no record line.")
    if re.search(r"/\d+$", record_line[0]) and all(len(fields) == 2 for fields in signal_lines):
        raise UnreadableFile("This header only lists segments; open the header of one segment.")
    limits.check(len(signal_lines), limits.CHANNELS, "The number of channels")
    if not signal_lines or len(signal_lines) != int(record_line[1]):
        raise UnreadableFile(
            f"The header declares {record_line[1]} signals but describes {len(signal_lines)}."
        )
    files = [_sibling(path, name) for name in signal_files(text)]
    states_rate = len(record_line) > 2  # WFDB's default of 250 Hz would be a guess

    is_plain = len(record_line) <= 4 and re.fullmatch(r"[-\w]+", record_line[0]) and _PLAIN.fullmatch(text)
    names_folder = re.search(rb"(?m)^[^#\s]*[/\\]", text)
    if is_plain and not names_folder and path.suffix == ".hea" and "::" not in str(path.absolute()):
        yield _recording(path.absolute(), states_rate)
        return
    # wfdb rejects the record lines of some public data sets, for a name ("E00271.mat") or the date,
    # and takes "::" in a path for a chain of URLs. It gets a tidied copy of the header instead.
    with temporary_folder() as folder:
        copy = Path(folder, f"{Path(folder).name}.hea")  # a name that no signal file can have
        comments = [line for line in _lines(text) if line.startswith("#")]
        lines = [" ".join(fields) for fields in (["record", *record_line[1:4]], *signal_lines)]
        copy.write_text("\n".join([*lines, *comments, ""]).replace("µ", "u"), "utf-8")
        for file in files:
            _link_or_copy(file, Path(folder, file.name))
        yield _recording(copy, states_rate)


def _lines(text: bytes) -> list[str]:
    return decoded(text).splitlines()


def _link_or_copy(file: Path, target: Path) -> None:
    try:
        target.symlink_to(file.absolute())
    except OSError:  # Windows grants links only to some users
        shutil.copyfile(file, target)


def _sibling(header: Path, name: str) -> Path:
    file = header.with_name(name) if re.fullmatch(r"[^/\\:\0]*[^/\\:\0.]", name) else None
    # Tools such as git-annex make every file a link; a lone link may lead anywhere.
    escapes = (
        file
        and file.is_symlink()
        and not header.is_symlink()
        and file.resolve().parent != header.resolve().parent
    )
    if file is None or escapes:
        raise UnreadableFile("The header names a signal file outside its own folder.")
    if not file.is_file():
        raise UnreadableFile(f"The signal file {name} is missing; it must be beside its header.")
    return file


def _recording(path: Path, states_rate: bool) -> Recording:
    header = wfdb.read_header(path)
    signals = header.signals
    frames = _frames(header, path.parent)

    def fetch(start: int, stop: int | None) -> np.ndarray:
        if not header.n_frames:  # wfdb cannot seek in a record of unstated length
            return wfdb.read_record(path, layout="uniform").signals.values.T[:, start:stop]
        return wfdb.read_record(path, layout="uniform", start=start, stop=stop).signals.values.T

    # Without a gain the values are counts, which wfdb divides by a default of 200.
    to_counts = np.array([[1 if signal.adc_gain else 200] for signal in signals])
    about = {key.casefold(): value for key, value in reversed(_COMMENT.findall("\0".join(header.comments)))}
    recording = Recording(
        lambda start, stop: fetch(start, stop) * to_counts,
        channels=len(signals),
        samples=frames,
        fs=header.fs if states_rate else None,
        names=[signal.name or "" for signal in signals],
        mv_per_unit=[millivolts(signal.units) if signal.adc_gain else None for signal in signals],
        age_years=age_in_years(about.get("age")),
        sex=sex_letter(about.get("sex") or about.get("gender")),
    )
    # The PhysioNet Challenge 2025 wrote CODE-15%'s stored values as if they were millivolts.
    if about.get("source") == "CODE-15%" and all(signal.adc_gain == 1000 for signal in signals):
        return replace(recording, mv_per_unit=0.5, assumed=("unit",), notes=(_CODE_SCALE,))
    return _without_false_gains(recording, signals)


def _frames(header: wfdb.SingleSegmentHeader, folder: Path) -> int:
    """The record's length, checked against its files before anything is allocated for it."""
    limits.check(header.n_frames or 0, limits.SAMPLES, "The number of samples per lead")
    limits.check(sum(s.samples_per_frame or 1 for s in header.signals), limits.CHANNELS, "The frame's size")
    limits.check(max(signal.skew or 0 for signal in header.signals), 10_000, "The skew between leads")
    held = []
    for name in {signal.file_name for signal in header.signals} - {_NO_FILE}:
        stored = [signal for signal in header.signals if signal.file_name == name]
        if stored[0].format not in _SAMPLE_BYTES:  # compressed
            continue
        frame_bytes = _SAMPLE_BYTES[stored[0].format] * sum(s.samples_per_frame or 1 for s in stored)
        size = (folder / name).stat().st_size
        if not header.n_frames:
            limits.check_size(size, limits.FILE_BYTES, "A signal file of unstated length")
        held.append(max(0, int((size - (stored[0].byte_offset or 0)) / frame_bytes + 1e-6)))
        if held[-1] < (header.n_frames or 0):
            raise UnreadableFile(
                f"The signal file {name} is cut short: it holds {held[-1]:,} of {header.n_frames:,} samples."
            )
    return header.n_frames or min(held, default=0)


def _without_false_gains(recording: Recording, signals: tuple[wfdb.SignalHeader, ...]) -> Recording:
    """Some converters, LUDB's among them, choose each lead's gain to make it span 1 mV.

    Gains that differ are otherwise honest, so the samples decide: false gains make every lead the
    same size, or break the limb leads' relations that the raw counts obey.
    """
    leads = [lead_named(signal.name or "") for signal in signals]
    stated = [signal.adc_gain for signal, lead in zip(signals, leads, strict=True) if lead]
    if len(set(stated)) < 2 or None in stated or not recording.samples:
        return recording
    gains = np.array([[signal.adc_gain or 1] for signal in signals])
    baselines = np.array([[signal.baseline or 0] for signal in signals])
    values = recording.fetch(0, min(recording.samples, _GAIN_CHECK_FRAMES))
    sizes = np.array([[millivolts(signal.units) or 1] for signal in signals])
    physical, counts = arrange(values * sizes, leads), arrange(values * gains, leads)

    spans = np.ptp(physical, axis=1)
    spans = spans[spans > 0]
    same_size = len(spans) > 2 and np.ptp(spans) < 0.005 * spans.max()
    misfit, count_misfit = limb_misfit(physical), limb_misfit(counts)
    counts_agree = count_misfit is not None and count_misfit < 0.05
    if not same_size and not (counts_agree and misfit and misfit > max(0.02, 3 * (count_misfit or 0))):
        return recording

    typical_count = np.nanmedian(np.ptp(counts, axis=1))
    like_microvolts = counts_agree and 300 <= typical_count <= 6000
    remedy = "the stored counts are read as µV" if like_microvolts else "the amplitudes are not millivolts"
    return replace(
        recording,
        fetch=lambda start, stop: np.round(recording.fetch(start, stop) * gains + baselines),
        mv_per_unit=0.001,
        assumed=("unit",),
        calibrated=bool(like_microvolts),
        notes=(f"The header's gains rescale each lead and are no calibration, so {remedy}.",),
    )
