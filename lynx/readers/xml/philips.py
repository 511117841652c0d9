"""Philips Sierra ECG XML, versions 1.03 and 1.04.

`sierraecg` supplies the LZW decoder. Its `read_file` is not used: it fails on uncompressed exports,
returns neither the unit nor the measurements, and puts no bound on what it decompresses.
"""

import base64
import struct
from itertools import islice
from xml.etree.ElementTree import Element

import numpy as np
from sierraecg.lzw import LzwDecoder

from lynx.errors import UnreadableFile
from lynx.exam import LEADS, CartMeasurements
from lynx.readers import limits
from lynx.readers.facts import age_between, age_in_years, cart_measurements, number, sex_letter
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

_CHUNK_HEADER = struct.Struct("<I2xh")  # compressed size, first residual
_STANDARD_SETS = ("STD-12", "10-WIRE")
_MEASUREMENTS = {  # the report's name, then the measuring program's
    "heart_rate_bpm": ("heartrate", "meanventrate"),
    "pr_ms": ("print", "meanprint"),
    "qrs_ms": ("qrsdur", "meanqrsdur"),
    "qt_ms": ("qtint", "meanqtint"),
    "qtc_ms": ("qtcb", "meanqtc"),
    "qrs_axis_deg": ("qrsfrontaxis",),
}


def load(root: Element) -> Recording:
    waves, signal = root.find(".//parsedwaveforms"), root.find(".//signalcharacteristics")
    if waves is None or signal is None:
        raise UnreadableFile("This Philips file holds no waveform; export it again with waveforms.")
    fs = number(waves.get("samplespersecond") or text(signal, "samplingrate"))
    size = count_mv(waves.get("resolution") or text(signal, "resolution", "signalresolution"), "uV")
    duration_ms = number(waves.get("durationperchannel"))
    if not fs or not duration_ms or min(fs, duration_ms) < 0:
        raise UnreadableFile("This Philips file does not state the rate and length of its waveform.")
    samples = round(fs * duration_ms / 1000)
    names = _names(waves, signal)
    limits.check(samples * len(names), limits.COMPRESSED_VALUES, "The number of samples")

    method = waves.get("compression") or waves.get("compressmethod") or "Uncompressed"
    if method == "Uncompressed" or waves.get("compressflag", "").casefold() == "false":
        plain = waves.get("dataencoding") == "Plain"
        stored = listed_samples(waves.text) if plain else base64_samples(waves.text)
        check_length(len(stored) // len(names), samples)
        leads = list(stored[: samples * len(names)].reshape(len(names), samples))
    elif method == "XLI":
        leads = _decompress(base64.b64decode(waves.text or ""), len(names), samples)
        if [name.casefold() for name in names[:6]] == [lead.casefold() for lead in LEADS[:6]]:
            _restore_limb_leads(leads)
    else:
        raise UnreadableFile("This Philips file's compression is not XLI, the only one that can be read.")
    return Recording.of_channels(
        [Channel(name, lead, size, fs) for name, lead in zip(names, leads, strict=True)],
        age_years=_age(root),
        sex=sex_letter(text(root, ".//generalpatientdata/sex")),
        cart=_cart(root),
        cart_statements=statements(root, _lines(root)),
    )


def _names(waves: Element, signal: Element) -> list[str]:
    count = int(waves.get("numberofleads") or text(signal, "numberchannelsvalid") or len(LEADS))
    limits.check(count, limits.CHANNELS, "The number of channels")
    if count < 1:
        raise UnreadableFile("The file holds no ECG samples.")
    standard = text(signal, "acquisitiontype").upper().startswith(_STANDARD_SETS)
    labels = waves.get("leadlabels", "").split() or (LEADS if standard else ())
    return [*labels, *[""] * count][:count]


def _decompress(data: bytes, count: int, samples: int) -> list[np.ndarray]:
    """XLI: for each lead, LZW over the high bytes and then the low bytes of its second differences."""
    leads: list[np.ndarray] = []
    offset = 0
    for _ in range(count):
        size, first = _CHUNK_HEADER.unpack_from(data, offset)
        offset += _CHUNK_HEADER.size + size
        if offset > len(data):
            raise UnreadableFile("The waveform is cut short.")
        decoder = LzwDecoder(data[offset - size : offset], bits=10)
        most = 4 * samples  # chunks may be longer than the stated duration, but not without bound
        unpacked = bytes(islice(iter(decoder.read, -1), most + 1))
        if len(unpacked) > most:
            raise UnreadableFile("The waveform is damaged: it unpacks to more samples than it declares.")
        high, low = np.frombuffer(unpacked + bytes(len(unpacked) % 2), np.uint8).reshape(2, -1).astype(int)
        check_length(len(high), max(3, len(leads[0]) if leads else 0))
        codes = (high << 8 | low).astype(np.int16).astype(int)
        residuals = np.concatenate([[first], codes[2:-1] - 64])
        slopes = np.cumsum(np.concatenate([[codes[1] - codes[0]], -residuals]))
        leads.append(np.cumsum(np.concatenate([codes[:1], slopes])).astype(np.int16).astype(int)[:samples])
    return [lead[: len(leads[0])] for lead in leads]


def _restore_limb_leads(leads: list[np.ndarray]) -> None:
    """XLI stores III, aVR, aVL and aVF as their departures from what I and II imply."""
    one, two = leads[:2]
    leads[2] = two - one - leads[2]
    leads[3] = -((one + two) // 2) - leads[3]
    leads[4] = (one - leads[2]) // 2 - leads[4]
    leads[5] = (two + leads[2]) // 2 - leads[5]


def _age(root: Element) -> float | None:
    for unit in ("years", "months", "weeks", "days"):
        if age := age_in_years(text(root, f".//generalpatientdata/age/{unit}"), unit):
            return age
    return age_between(text(root, ".//age/dateofbirth"), attribute(root, "dataacquisition", "date"))


def _lines(root: Element) -> list[str]:
    """Each finding and the overall class, without the criteria and the signature line printed beside them."""
    first = root.find(".//interpretation")
    if first is None:
        return []
    own = [line for line in first.iter("statement") if line.get("editedflag", "").casefold() != "true"]
    return [*(text(line, "leftstatement") for line in own), text(first, "severity").strip("- ")]


def _cart(root: Element) -> CartMeasurements | None:
    blocks = ("globalmeasurements", "interpretationmeasurements", "crossleadmeasurements")
    return cart_measurements(
        **{
            field: text(root, *(f".//{block}/{tag}" for tag in tags for block in blocks))
            for field, tags in _MEASUREMENTS.items()
        }
    )
