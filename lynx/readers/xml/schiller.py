"""Schiller's SEMA export."""

from xml.etree.ElementTree import Element

from lynx.errors import UnreadableFile
from lynx.readers.facts import age_between, cart_measurements, number, sex_letter
from lynx.readers.recording import Channel, Recording
from lynx.readers.xml.fields import check_length, count_mv, listed_samples, statements, text


def load(root: Element) -> Recording:
    rhythms = [
        (event, waves)
        for event in root.iter("event")
        for waves in event.iterfind("wavedata")
        if text(waves, "type").upper() == "ECG_RHYTHMS"
    ]
    if not rhythms:
        raise UnreadableFile("This Schiller file holds no rhythm waveform; export it again with rhythms.")
    event, waves = rhythms[0]
    fs = number(text(waves, "resolution/samplerate/value"))  # its `exponent` is 1 beside 500 Hz
    size = count_mv(text(waves, "resolution/yres/unitperbit"), text(waves, "resolution/yres/units"))
    channels = []
    for lead in waves.iterfind("channel"):
        if text(lead, "datastype").upper() not in ("", "COMMASEPARATE"):
            raise UnreadableFile("This Schiller file does not list its samples; export it comma-separated.")
        counts = listed_samples(text(lead, "data"))
        check_length(len(counts), number(text(lead, "samplecount")))
        channels.append(Channel(text(lead, "name"), counts, size, fs))
    measured = {text(item, "name").upper(): text(item, "value") for item in event.iter("annotation_global")}
    blocks = [block for block in root.iter("textdata") if text(block, "type").upper() == "INTERPRETATION"]
    return Recording.of_channels(
        channels,
        notes=[f"The file holds {len(rhythms)} recordings, and this is the first."] if rhythms[1:] else [],
        age_years=age_between(text(root, "patdata/birthdate"), text(root, ".//startdatetime/date")),
        sex=sex_letter(text(root, "patdata/gender")),
        cart=cart_measurements(
            heart_rate_bpm=measured.get("HR"),
            pr_ms=measured.get("PQ"),
            qrs_ms=measured.get("QRS"),
            qt_ms=measured.get("QT"),
            qtc_ms=measured.get("QTC"),
            qrs_axis_deg=measured.get("AXIS_QRS"),
        ),
        cart_statements=statements(root, [text(block, "textdata") for block in blocks]),
    )
