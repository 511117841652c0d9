"""GE's two exports: MUSE (base64 samples) and CardioSoft (listed samples)."""

from xml.etree.ElementTree import Element

import numpy as np

from lynx.errors import UnreadableFile
from lynx.exam import CartMeasurements
from lynx.readers.facts import age_in_years, cart_measurements, number, sex_letter
from lynx.readers.recording import Channel, Recording
from lynx.readers.xml.fields import (
    attribute,
    base64_samples,
    check_length,
    count_mv,
    listed_samples,
    statements,
    text,
)

_NO_SIGNAL = -32768


def muse(root: Element) -> Recording:
    rhythms = [block for block in root.iter("Waveform") if text(block, "WaveformType").casefold() != "median"]
    if not rhythms:
        raise UnreadableFile("This MUSE file holds no rhythm waveform; export it again with waveforms.")
    # A block of no stated type may be the median beat.
    rhythm = max(rhythms, key=lambda block: sum(len(data.text or "") for data in block.iter("WaveFormData")))
    base, exponent = number(text(rhythm, "SampleBase")), number(text(rhythm, "SampleExponent"))
    fs = base * 10 ** (exponent or 0) if base else None
    channels = []
    for lead in rhythm.iter("LeadData"):
        if text(lead, "LeadSampleSize") not in ("", "2"):
            raise UnreadableFile("This MUSE file's samples are not the 16-bit ones that can be read.")
        counts = base64_samples(text(lead, "WaveFormData"))
        check_length(len(counts), number(text(lead, "LeadSampleCountTotal")))
        size = count_mv(text(lead, "LeadAmplitudeUnitsPerBit"), text(lead, "LeadAmplitudeUnits"))
        start = number(text(lead, "LeadTimeOffset")) or 0, number(text(lead, "LeadOffsetFirstSample")) or 0
        channels.append(Channel(text(lead, "LeadID"), _valid(counts), size, fs, start))
    return Recording.of_channels(
        channels,
        age_years=age_in_years(text(root, ".//PatientAge"), text(root, ".//AgeUnits")),
        sex=sex_letter(text(root, "PatientDemographics/Gender")),
        cart=_cart(root),
        cart_statements=statements(root, _muse_lines(root)),
    )


def _muse_lines(root: Element) -> list[str]:
    """A line is made of statements up to one that ends it. What a person typed is not the cart's."""
    for block in root.findall("OriginalDiagnosis") + root.findall("Diagnosis"):
        written, is_flagged = "", block.find(".//StmtFlag") is not None
        for statement in block.iter("DiagnosisStatement"):
            flags = " ".join(flag.text or "" for flag in statement.iter("StmtFlag")).upper()
            written += "" if "USERINSERT" in flags else text(statement, "StmtText")
            written += "\n" if "ENDSLINE" in flags or not is_flagged else " "
        if written.strip():
            return written.replace(" ,", ",").splitlines()
    return []


def cardiosoft(root: Element) -> Recording:
    strip = root.find(".//StripData")
    if strip is None:
        raise UnreadableFile("This CardioSoft file holds no rhythm strip; export it again with strip data.")
    fs = number(text(strip, "SampleRate"))
    size = count_mv(text(strip, "Resolution"), attribute(strip, "Resolution", "units"))
    channels = []
    for lead in strip.iter("WaveformData"):
        counts = listed_samples(lead.text)
        check_length(len(counts), number(text(strip, "ChannelSampleCountTotal")))
        channels.append(Channel(lead.get("lead", ""), _valid(counts), size, fs))
    return Recording.of_channels(
        channels,
        age_years=age_in_years(text(root, "PatientInfo/Age"), attribute(root, "PatientInfo/Age", "units")),
        sex=sex_letter(text(root, "PatientInfo/Gender")),
        cart=_cart(root),
        cart_statements=statements(
            root, [line for block in root.iter("Interpretation") for line in block.itertext()]
        ),
    )


def _valid(counts: np.ndarray) -> np.ndarray:
    return np.where(counts == _NO_SIGNAL, np.nan, counts)


def _cart(root: Element) -> CartMeasurements | None:
    # A person may have edited the current measurements; the original ones are the cart's.
    blocks = root.findall("OriginalRestingECGMeasurements") + root.findall("RestingECGMeasurements")
    for block in blocks:
        if cart := cart_measurements(
            heart_rate_bpm=text(block, "VentricularRate"),
            pr_ms=text(block, "PRInterval", "PQInterval"),
            qrs_ms=text(block, "QRSDuration"),
            qt_ms=text(block, "QTInterval"),
            qtc_ms=text(block, "QTCorrected", "QTCInterval"),
            qrs_axis_deg=text(block, "RAxis"),
        ):
            return cart
    return None
