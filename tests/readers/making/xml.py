"""The vendors' XML formats, and HL7 aECG."""

import base64
import struct

import numpy as np

from lynx import LEADS
from tests.readers.making.exam import COUNTS, EIGHT, FS, LINES, PATIENT, packed, written


def tags(**texts):
    return "".join(f"<{tag}>{text}</{tag}>" for tag, text in texts.items())


def encoded(values):
    return base64.b64encode(values.astype("<i2").tobytes()).decode()


def muse(folder, values=COUNTS, lines=LINES):
    def waveform(kind, values):
        leads = (
            tags(
                LeadSampleCountTotal=values.shape[1],
                LeadAmplitudeUnitsPerBit=5,
                LeadAmplitudeUnits="MICROVOLTS",
                LeadID=LEADS[lead],
                WaveFormData=encoded(values[lead]),
            )
            for lead in EIGHT
        )
        data = "".join(tags(LeadData=lead) for lead in leads)
        return tags(Waveform=tags(WaveformType=kind, SampleBase=FS // 10, SampleExponent=1) + data)

    body = tags(
        PatientDemographics=tags(PatientLastName=PATIENT, PatientAge=61, AgeUnits="YEARS", Gender="FEMALE"),
        RestingECGMeasurements=tags(PRInterval=999, QRSDuration=90),
        OriginalRestingECGMeasurements=tags(VentricularRate=70, PRInterval=160, QRSDuration=90, RAxis=270),
    )
    said = (tags(DiagnosisStatement=tags(StmtFlag="ENDSLINE", StmtText=line)) for line in lines)
    body += tags(
        Diagnosis=tags(DiagnosisStatement=tags(StmtText="Edited ECG")), OriginalDiagnosis="".join(said)
    )
    body += waveform("Median", values[:, :300]) + waveform("Rhythm", values)
    start = '<?xml version="1.0" encoding="ISO-8859-1"?>\n<!DOCTYPE RestingECG SYSTEM "restecg.dtd">\n'
    return written(folder / "muse.xml", start + tags(RestingECG=body))


def cardiosoft(folder):
    def block(values):
        head = tags(SampleRate=FS, ChannelSampleCountTotal=values.shape[1])
        leads = (
            f'<WaveformData lead="{n}">{",".join(map(str, v))},\n</WaveformData>'
            for n, v in zip(LEADS, values, strict=True)
        )
        return head + '<Resolution units="uVperLsb">5</Resolution>' + "".join(leads)

    body = tags(
        PatientInfo=f'<Name>{PATIENT}</Name><Age units="YEARS">61</Age><Gender>FEMALE</Gender>',
        RestingECGMeasurements=tags(PQInterval=160, QRSDuration=90, MedianSamples=block(COUNTS[:, :300])),
        Interpretation=tags(Diagnosis="".join(tags(DiagnosisText=line) for line in LINES)),
        StripData=block(COUNTS),
    )
    return written(folder / "cardiosoft.xml", tags(CardiologyXML=body))


def xli(values):
    """LZW that never uses its dictionary is still LZW."""
    one, two, three, avr, avl, avf, *chest = values
    limb = [
        one,
        two,
        two - one - three,
        -((one + two) // 2) - avr,
        (one - three) // 2 - avl,
        (two + three) // 2 - avf,
    ]
    data = b""
    for lead in [*limb, *chest]:
        residuals = -np.diff(lead, 2)
        codes = np.concatenate([lead[:2], residuals[1:] + 64, [64]]) & 0xFFFF
        chunk = packed("".join(f"{byte:010b}" for byte in [*(codes >> 8), *(codes & 0xFF), 1023]))
        data += struct.pack("<I2xh", len(chunk), residuals[0]) + chunk
    return data


def philips(folder, values=COUNTS, compression="XLI", data=None):
    stored = base64.b64encode(data or xli(values)).decode() if compression == "XLI" else encoded(values)
    duration_ms = 1000 * values.shape[1] // FS
    waves = f'dataencoding="Base64" compression="{compression}" durationperchannel="{duration_ms}"'
    body = tags(
        documentinfo=tags(documenttype="PhilipsECG", documentversion="1.04"),
        dataacquisition=tags(
            signalcharacteristics=tags(
                samplingrate=FS, resolution=5, acquisitiontype="STD-12", numberchannelsallocated=12
            )
        ),
        patient=tags(generalpatientdata=tags(name=PATIENT, age=tags(years=61), sex="Female")),
        crossleadmeasurements=tags(meanventrate="Failed", meanprint=160, meanqrsdur=90),
        interpretations=tags(
            interpretation="".join(tags(statement=tags(leftstatement=line)) for line in LINES)
        ),
        waveforms=f"<parsedwaveforms {waves}>{stored}</parsedwaveforms>",
    )
    text = (
        f'<?xml version="1.0" encoding="utf-16"?><restingecgdata xmlns="urn:philips">{body}</restingecgdata>'
    )
    return written(folder / "philips.xml", text, "utf-16")


def aecg(folder, groups=None):
    """`groups` holds a start and the rows of `COUNTS` for each sequence set."""

    def sequence(name, value):
        return tags(component=tags(sequence=f'<code code="{name}"/>' + tags(value=value)))

    def sequences(start, leads, values=COUNTS):
        time = sequence("TIME_RELATIVE", f'<head value="{start}"/><increment value="4" unit="ms"/>')
        scale = '<origin value="0.05" unit="mV"/><scale value="5" unit="uV"/>'
        rows = (
            sequence(
                f"MDC_ECG_LEAD_{LEADS[k].upper()}", scale + tags(digits=" ".join(map(str, values[k] - 10)))
            )
            for k in leads
        )
        return tags(component=tags(sequenceSet=time + "".join(rows)))

    def annotations(author, **values):
        each = (
            f'<code code="MDC_ECG_TIME_PD_{name}"/><value value="{ms}" unit="ms"/>'
            for name, ms in values.items()
        )
        return tags(
            subjectOf=tags(
                annotationSet=tags(author=author) + "".join(tags(component=tags(annotation=a)) for a in each)
            )
        )

    series = '<code code="RHYTHM"/>' + "".join(
        sequences(*group) for group in groups or [(0, [*EIGHT, 2, 3, 4, 5])]
    )
    series += annotations(tags(assignedPerson=""), PR=333) + annotations(
        tags(assignedDevice=""), PR=160, QRS=90
    )
    said = (f'<code code="MDC_ECG_INTERPRETATION_STATEMENT"/>{tags(value=line)}' for line in LINES)
    series += tags(subjectOf=tags(annotationSet="".join(tags(component=tags(annotation=a)) for a in said)))
    series += tags(derivation=tags(derivedSeries=sequences(0, EIGHT, COUNTS[:, :300])))
    person = f'<name>{PATIENT}</name><administrativeGenderCode code="F"/><birthTime value="19590203"/>'
    body = tags(
        effectiveTime='<center value="20200304101112"/>', subject=person, component=tags(series=series)
    )
    return written(folder / "aecg.xml", f'<AnnotatedECG xmlns="urn:hl7-org:v3">{body}</AnnotatedECG>')


def schiller(folder):
    def waves(kind, values):
        scale = tags(samplerate=tags(exponent=1, value=FS), yres=tags(unitperbit=5.0, units="UV"))
        leads = (
            tags(
                name=name.upper(),
                data=",".join(map(str, lead)),
                datastype="COMMASEPARATE",
                samplecount=len(lead),
            )
            for name, lead in zip(LEADS, values, strict=True)
        )
        return tags(
            wavedata=tags(type=kind, resolution=scale) + "".join(tags(channel=lead) for lead in leads)
        )

    measured = (tags(name=name, value=value) for name, value in {"PQ": 160, "QRS": 90, "QT": " -"}.items())
    event = waves("ECG_AVERAGES", COUNTS[:, :300]) + waves("ECG_RHYTHMS", COUNTS)
    body = tags(
        patdata=tags(lastname=PATIENT, birthdate="19590203", gender="FEMALE"),
        examdescript=tags(startdatetime=tags(date="20200304")),
        eventdata=tags(event=event + "".join(tags(annotation_global=item) for item in measured)),
        textdata=tags(type="INTERPRETATION", textdata="\n".join(LINES)),
    )
    return written(folder / "schiller.xml", tags(**{"com.xiriuz.sema.xml.schillerEDI.SchillerEDI": body}))
