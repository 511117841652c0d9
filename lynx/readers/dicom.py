"""DICOM waveform objects: 12-lead, general and ambulatory ECG."""

import io
import re
from pathlib import Path

import numpy as np
import pydicom
from pydicom.charset import convert_encodings, decode_bytes
from pydicom.uid import DeflatedExplicitVRLittleEndian
from pydicom.waveforms import multiplex_array

from lynx.errors import UnreadableFile
from lynx.exam import CartMeasurements
from lynx.readers import limits
from lynx.readers.decoding import decoded
from lynx.readers.facts import age_between, age_in_years, cart_measurements, number, sex_letter
from lynx.readers.leads import LEAD_CODES, lead_named
from lynx.readers.recording import Channel, Recording
from lynx.readers.statements import cart_statements
from lynx.readers.units import millivolts

_LEAD_CODE = re.compile(r"(?:5\.6\.3-9-|2:)(\d{1,3})")  # SCP-ECG's scheme, or ISO/IEEE 11073's
_MEASUREMENTS = {  # by SCP-ECG code, ISO/IEEE 11073 code or meaning
    "heart_rate_bpm": r"5\.10\.2\.5-1|2:16770|(ventricular )?heart rate|vent(ricular|\.)? ?rate",
    "pr_ms": r"5\.13\.5-7|2:15872|p[rq] interval( global)?",
    "qrs_ms": r"5\.13\.5-9|2:16156|qrs duration( global)?",
    "qt_ms": r"5\.13\.5-11|2:16160|qt (interval|duration)( global)?",
    "qtc_ms": r"5\.10\.2\.5-5|2:158(76|80)|qtc (interval|duration)( global)?",
    "qrs_axis_deg": r"5\.10\.3-13|2:16132|(qrs|r) axis",
}
_PERSONAL = ["PatientName", "PatientID", "AccessionNumber", "OperatorsName", "ReferringPhysicianName"]
_PERSONAL += ["RequestingPhysician", "PerformingPhysicianName", "NameOfPhysiciansReadingStudy"]
_OF_A_MEASUREMENT = ("NumericValue", "MeasurementUnitsCodeSequence", "TemporalRangeType")


def load(path: Path) -> Recording:
    content = path.read_bytes()
    if DeflatedExplicitVRLittleEndian.encode() in content:
        # pydicom inflates it whole, which can take a thousand times its size.
        limits.check_size(len(content), limits.DEFLATED_DICOM_BYTES, "The compressed DICOM file")
    dataset = pydicom.dcmread(
        io.BytesIO(content if content[128:132] == b"DICM" else content.removeprefix(b"DICM")), force=True
    )
    groups = dataset.get("WaveformSequence")
    if not groups:
        raise UnreadableFile(
            "This DICOM file holds no waveform: it is an image or a PDF, or it is cut short."
        )
    limits.check(len(groups), limits.CHANNELS, "The number of waveform groups")
    # Some carts mark a filtered rhythm as derived too, so length tells it from the median beat.
    longest = max(_duration_s(group) for group in groups)
    rhythms = [index for index, group in enumerate(groups) if _duration_s(group) >= min(longest, 2)]
    originals = [index for index in rhythms if groups[index].get("WaveformOriginality") != "DERIVED"]

    channels: dict[tuple[str, float | None, float], Channel] = {}
    for index in originals or rhythms:
        for position, channel in enumerate(_channels(dataset, index)):
            channels.setdefault(
                (lead_named(channel.name) or f"{index}.{position}", channel.fs, channel.start), channel
            )
    recorded = _text(dataset, "AcquisitionDateTime") or _text(dataset, "StudyDate")
    return Recording.of_channels(
        list(channels.values()),
        age_years=age_in_years(_text(dataset, "PatientAge"))
        or age_between(_text(dataset, "PatientBirthDate"), recorded),
        sex=sex_letter(_text(dataset, "PatientSex")),
        cart=_cart(dataset),
        cart_statements=cart_statements(
            _lines(dataset),
            (_text(dataset, keyword) for keyword in _PERSONAL),
        ),
    )


def _duration_s(group: pydicom.Dataset) -> float:
    return (group.get("NumberOfWaveformSamples") or 0) / (number(group.get("SamplingFrequency")) or 1)


def _channels(dataset: pydicom.Dataset, index: int) -> list[Channel]:
    group = dataset.WaveformSequence[index]
    values = group.NumberOfWaveformSamples * group.NumberOfWaveformChannels
    limits.check(group.NumberOfWaveformChannels, limits.CHANNELS, "The number of channels")
    limits.check(values, limits.VALUES, "The number of samples")
    if len(group.get("WaveformData") or b"") < values * group.WaveformBitsAllocated // 8:
        raise UnreadableFile("The file is cut short: it holds fewer samples than it declares.")
    if group.WaveformSampleInterpretation in ("MB", "AB"):
        raise UnreadableFile("This DICOM waveform is audio, not an ECG.")
    raw = multiplex_array(dataset, index, as_raw=True).T
    stored = raw if dataset.original_encoding[1] else raw.byteswap()
    counts = stored.astype(float)
    # A declared padding value of 0 cannot be told from real samples, which cross zero all the time.
    padding = group.get("WaveformPaddingValue")
    if isinstance(padding, bytes) and any(padding) and len(padding) == raw.itemsize:
        counts[raw == np.frombuffer(padding, raw.dtype)[0]] = np.nan

    fs, start = number(group.get("SamplingFrequency")), number(group.get("MultiplexGroupTimeOffset")) or 0
    channels = []
    for definition, lead in zip(group.ChannelDefinitionSequence, counts, strict=True):
        sensitivity = number(definition.get("ChannelSensitivity"))
        correction = number(definition.get("ChannelSensitivityCorrectionFactor")) or 1
        baseline = number(definition.get("ChannelBaseline")) or 0
        unit = next(filter(None, map(millivolts, _code(definition, "ChannelSensitivityUnitsSequence"))), None)
        scaled = lead * sensitivity * correction + baseline if sensitivity else lead
        channels.append(Channel(_lead_name(definition), scaled, unit if sensitivity else None, fs, start))
    return channels


def _lead_name(definition: pydicom.Dataset) -> str:
    code, meaning = _code(definition, "ChannelSourceSequence")
    coded = _LEAD_CODE.fullmatch(code)
    label = str(definition.get("ChannelLabel") or "")
    return lead_named(meaning) or (coded and LEAD_CODES.get(int(coded[1]))) or lead_named(code) or label


def _code(item: pydicom.Dataset, keyword: str) -> tuple[str, str]:
    entry = (item.get(keyword) or [{}])[0]
    return str(entry.get("CodeValue") or ""), str(entry.get("CodeMeaning") or "")


def _cart(dataset: pydicom.Dataset) -> CartMeasurements | None:
    found: dict[str, float] = {}
    for annotation in dataset.get("WaveformAnnotationSequence") or []:
        value = number(annotation.get("NumericValue"))
        names = _code(annotation, "ConceptNameCodeSequence")
        in_seconds = _code(annotation, "MeasurementUnitsCodeSequence")[0] == "s"
        for field, pattern in _MEASUREMENTS.items():
            if value is not None and any(re.fullmatch(pattern, name.casefold()) for name in names):
                found.setdefault(field, value * 1000 if in_seconds else value)
    return cart_measurements(**found)


def _lines(dataset: pydicom.Dataset) -> list[str]:
    """The annotations in free text, or else the coded findings."""
    annotations = dataset.get("WaveformAnnotationSequence") or []
    texts = [_text(item, "UnformattedTextValue") for item in annotations if "UnformattedTextValue" in item]
    findings = (item for item in annotations if not any(keyword in item for keyword in _OF_A_MEASUREMENT))
    return texts or [
        _code(item, "ConceptCodeSequence")[1] or _code(item, "ConceptNameCodeSequence")[1]
        for item in findings
    ]


def _text(item: pydicom.Dataset, keyword: str) -> str:
    """Read past pydicom's validation, which would log a malformed name or birth date."""
    element = item.get_item(keyword)
    value = element.value if element is not None else None
    if not isinstance(value, bytes):
        return str(value or "")
    encodings = convert_encodings(item.original_character_set)
    is_switching = b"\x1b" in value  # as Japanese and Korean text does, between its encodings
    return (decode_bytes(value, encodings, set()) if is_switching else decoded(value, encodings[0])).strip(
        " \0"
    )
