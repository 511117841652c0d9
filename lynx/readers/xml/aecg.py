"""HL7 annotated ECG (aECG), the format of drug trials and of several carts."""

from xml.etree.ElementTree import Element

from lynx.errors import UnreadableFile
from lynx.exam import CartMeasurements
from lynx.readers.facts import age_between, age_in_years, cart_measurements, number, sex_letter
from lynx.readers.recording import Channel, Recording
from lynx.readers.units import SECONDS, millivolts
from lynx.readers.xml.fields import attribute, count_mv, listed_samples, statements, text

_MEASUREMENTS = {
    "MDC_ECG_HEART_RATE": "heart_rate_bpm",
    "MDC_ECG_TIME_PD_PR": "pr_ms",
    "MDC_ECG_TIME_PD_PQ": "pr_ms",
    "MDC_ECG_TIME_PD_QRS": "qrs_ms",
    "MDC_ECG_TIME_PD_QT": "qt_ms",
    "MDC_ECG_TIME_PD_QTC": "qtc_ms",
    "MDC_ECG_TIME_PD_QTCB": "qtc_ms",
    "MDC_ECG_ANGLE_QRS_FRONT": "qrs_axis_deg",
}
_LOINC_AGE = "21612-7"


def load(root: Element) -> Recording:
    rhythms = [s for s in root.iterfind("component/series") if _code(s) != "REPRESENTATIVE_BEAT"]
    if not rhythms:
        raise UnreadableFile("This HL7 aECG file holds no rhythm waveform.")
    channels = [
        channel for group in rhythms[0].iterfind("component/sequenceSet") for channel in _channels(group)
    ]
    return Recording.of_channels(
        channels,
        notes=[f"The file holds {len(rhythms)} recordings, and this is the first."] if rhythms[1:] else [],
        age_years=_age(root),
        sex=sex_letter(attribute(root, ".//administrativeGenderCode", "code")),
        cart=_cart(rhythms[0]),
        cart_statements=statements(root, _lines(rhythms[0])),
    )


def _code(element: Element) -> str:
    return attribute(element, "code", "code").upper()


def _channels(group: Element) -> list[Channel]:
    fs, start = None, None
    leads = []
    for sequence in group.iterfind("component/sequence"):
        if not _code(sequence).startswith("TIME_"):
            leads.append(sequence)
            continue
        step = number(attribute(sequence, "value/increment", "value"))
        unit_s = SECONDS.get(attribute(sequence, "value/increment", "unit") or "s")
        fs = round(1 / (step * unit_s), 3) if step and unit_s else None
        start = attribute(sequence, "value/head", "value")

    channels = []
    for lead in leads:
        unit = attribute(lead, "value/scale", "unit")
        size = count_mv(attribute(lead, "value/scale", "value"), unit)
        origin = number(attribute(lead, "value/origin", "value")) or 0
        origin_mv = origin * (millivolts(attribute(lead, "value/origin", "unit") or unit) or 0)
        counts = listed_samples(text(lead, "value/digits"))
        channels.append(Channel(_code(lead), counts + origin_mv / size if size else counts, size, fs, start))
    return channels


def _age(root: Element) -> float | None:
    for observation in root.iter("relatedObservation"):
        if _code(observation) == _LOINC_AGE:
            return age_in_years(
                attribute(observation, "value", "value"), attribute(observation, "value", "unit")
            )
    times = (attribute(root, f"effectiveTime{part}", "value") for part in ("/center", "/low", ""))
    return age_between(attribute(root, ".//birthTime", "value"), next(filter(None, times), ""))


def _device_sets(series: Element) -> list[Element]:
    """The sets of annotations that no person made: the representative beat's, then the rhythm's."""
    paths = ("derivation/derivedSeries/subjectOf/annotationSet", "subjectOf/annotationSet")
    sets = [annotations for path in paths for annotations in series.findall(path)]
    return [annotations for annotations in sets if annotations.find("author//assignedPerson") is None]


def _lines(series: Element) -> list[str]:
    """The interpretation, or else the rhythms that the device named."""
    annotations = [annotation for each in _device_sets(series) for annotation in each.iter("annotation")]
    for kind in ("MDC_ECG_INTERPRETATION", "MDC_ECG_RHY"):
        found = (annotation for annotation in annotations if _code(annotation).startswith(kind))
        lines = [
            text(annotation, "value", "value/originalText") or attribute(annotation, "value", "displayName")
            for annotation in found
            if not _code(annotation).endswith("COMMENT")
        ]
        if any(lines):
            return lines
    return []


def _cart(series: Element) -> CartMeasurements | None:
    """The global values, of the whole series or of its representative beat; not those of one beat or lead."""
    found: dict[str, float] = {}
    for annotations in _device_sets(series):
        top = annotations.findall("component/annotation")
        beats = [annotation for annotation in top if _code(annotation) == "MDC_ECG_BEAT"]
        inner = beats[0].findall("component/annotation") if len(beats) == 1 else []
        for annotation in top + inner:
            value = number(attribute(annotation, "value", "value"))
            of_one_lead = any("_LEAD_" in _code(boundary) for boundary in annotation.iter("boundary"))
            field = _MEASUREMENTS.get(_code(annotation).removesuffix("_GL"))
            if field and value is not None and not of_one_lead:
                in_seconds = attribute(annotation, "value", "unit") == "s"
                found.setdefault(field, value * 1000 if in_seconds else value)
    return cart_measurements(**found)
