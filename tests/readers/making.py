"""Writers for every format, so that the tests need no recording. Each stores `COUNTS` by default."""

import base64
import struct
from binascii import crc_hqx
from zipfile import ZIP_DEFLATED, ZipFile

import edfio
import h5py
import numpy as np
import pydicom
import pytest
from pydicom.dataset import Dataset, FileMetaDataset

import lynx
from lynx import LEADS
from lynx.simulator import simulate

FS, COUNT_MV = 250, 0.005
EIGHT = [0, 1, 6, 7, 8, 9, 10, 11]
SCP_CODES = [1, 2, 61, 62, 63, 64, 3, 4, 5, 6, 7, 8]
PATIENT = "Zzyzx"  # stands wherever a format has a name, and must come out nowhere


def counts(duration_s=10, fs=FS, **settings):
    return np.round(simulate(fs=fs, duration_s=duration_s, **settings).exam.signal / COUNT_MV).astype(int)


COUNTS = counts()
MV = COUNTS * COUNT_MV


def assert_holds(exam, mv=MV, fs=FS, tolerance_mv=1e-6):
    assert exam.fs == fs
    np.testing.assert_allclose(exam.signal, mv, atol=tolerance_mv, rtol=0)
    assert PATIENT not in repr(exam)


def refusal(path, match, **options):
    with pytest.raises(lynx.LynxError, match=match) as caught:
        lynx.read(path, **options)
    assert_one_sentence(caught.value)
    return caught.value


def assert_one_sentence(error):
    message = str(error)
    assert message.endswith(".") and ". " not in message and "\n" not in message, message
    assert len(message) < 300 and PATIENT not in message, message


def edited(path, old, new):
    content = path.read_bytes()
    assert old.encode() in content
    path.write_bytes(content.replace(old.encode(), new.encode()))
    return path


def zipped(path, files, **options):
    """`files` maps each member's name to a path or to bytes."""
    with ZipFile(path, "w", **{"compression": ZIP_DEFLATED} | options) as archive:
        for name, file in files.items():
            archive.writestr(name, file if isinstance(file, bytes) else file.read_bytes())
    return path


def wfdb(folder, values=COUNTS, fs=FS, names=LEADS, gains=("200/mV",) * 16, stem="exam", suffix=".dat"):
    offset = 24 if suffix == ".mat" else 0
    (folder / f"{stem}{suffix}").write_bytes(bytes(offset) + values.T.astype("<i2").tobytes())
    lines = [f"{stem} {len(values)} {fs} {values.shape[1]}"]
    lines += [
        f"{stem}{suffix} 16+{offset} {gain} 16 0 0 0 0 {name}"
        for name, gain in zip(names, gains, strict=False)
    ]
    (folder / f"{stem}.hea").write_text("\n".join([*lines, "# Age: 61", "# Sex: Female", f"# {PATIENT}", ""]))
    return folder / f"{stem}.hea"


def item(**elements):
    dataset = Dataset()
    dataset.update(elements)
    return dataset


def code(value, meaning=""):
    return [item(CodeValue=value, CodeMeaning=meaning)]


def dicom_group(values=COUNTS, sources=None, originality="ORIGINAL", **channel):
    sources = sources or [code("", f"Lead {lead}") for lead in LEADS]
    scale = {"ChannelSensitivity": 5, "ChannelSensitivityUnitsSequence": code("uV")} | channel
    group = item(
        WaveformOriginality=originality,
        NumberOfWaveformChannels=len(values),
        NumberOfWaveformSamples=values.shape[1],
        SamplingFrequency=FS,
        WaveformBitsAllocated=16,
        WaveformSampleInterpretation="SS",
        ChannelDefinitionSequence=[item(ChannelSourceSequence=source, **scale) for source in sources],
    )
    group.add_new("WaveformData", "OW", values.T.astype("<i2").tobytes())
    return group


def dicom(folder, groups=None, syntax=pydicom.uid.ExplicitVRLittleEndian, name="exam.dcm"):
    dataset = item(
        SOPClassUID=pydicom.uid.TwelveLeadECGWaveformStorage,
        SOPInstanceUID="1.2.3",
        PatientName=PATIENT,
        PatientBirthDate="19590203",
        AcquisitionDateTime="20200304101112",
        PatientSex="F",
        WaveformSequence=[dicom_group(COUNTS[:, :300], originality="DERIVED"), dicom_group()]
        if groups is None
        else groups,
        WaveformAnnotationSequence=[
            item(ConceptNameCodeSequence=code("5.13.5-7"), NumericValue=160),
            item(
                ConceptNameCodeSequence=code("2:16156", "QRS duration global"),
                NumericValue=0.09,
                MeasurementUnitsCodeSequence=code("s"),
            ),
        ],
    )
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.save_as(folder / name, enforce_file_format=True)
    return folder / name


def tags(**texts):
    return "".join(f"<{tag}>{text}</{tag}>" for tag, text in texts.items())


def encoded(values):
    return base64.b64encode(values.astype("<i2").tobytes()).decode()


def written(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path


def muse(folder, values=COUNTS):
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
        StripData=block(COUNTS),
    )
    return written(folder / "cardiosoft.xml", tags(CardiologyXML=body))


def packed(bits):
    return int(bits + "0" * (-len(bits) % 8), 2).to_bytes(-(-len(bits) // 8))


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
    series += tags(derivation=tags(derivedSeries=sequences(0, EIGHT, COUNTS[:, :300])))
    person = f'<name>{PATIENT}</name><administrativeGenderCode code="F"/><birthTime value="19590203"/>'
    body = tags(
        effectiveTime='<center value="20200304101112"/>', subject=person, component=tags(series=series)
    )
    return written(folder / "aecg.xml", f'<AnnotatedECG xmlns="urn:hl7-org:v3">{body}</AnnotatedECG>')


def huffman(values):
    def word(value):
        if abs(value) <= 8:
            return "1" * abs(value) + "0" + ("" if not value else "0" if value > 0 else "1")
        return f"1111111110{value & 0xFF:08b}" if -128 <= value < 128 else f"1111111111{value & 0xFFFF:016b}"

    return packed("".join(map(word, map(int, values))))


def scp_block(values, differences, encode, step_us=10**6 // FS, bimodal=0):
    stored = [np.concatenate([lead[:differences], np.diff(lead, differences)]) for lead in values]
    streams = [encode(lead) for lead in stored]
    sizes = struct.pack(f"<{len(streams)}H", *map(len, streams))
    return struct.pack("<HHBB", 5000, step_us, differences, bimodal) + sizes + b"".join(streams)


def scp_leads(samples=COUNTS.shape[1], flags=4):
    return bytes([12, flags]) + b"".join(struct.pack("<IIB", 1, samples, lead) for lead in SCP_CODES)


def scp_sections():
    patient = [(0, PATIENT.encode()), (4, struct.pack("<HB", 61, 1)), (8, b"\2"), (255, b"")]
    return {
        1: b"".join(struct.pack("<BH", tag, len(value)) + value for tag, value in patient),
        2: struct.pack("<H", 19999),
        3: scp_leads(),
        6: scp_block(COUNTS, 2, huffman),
        7: struct.pack("<BBHH5H3h", 1, 0, 857, 857, 100, 200, 260, 350, 29999, 50, 29999, 40),
    }


def scp(folder, sections=None):
    def checked(block):
        return struct.pack("<H", crc_hqx(block, 0xFFFF)) + block

    def section(number, body):
        body += bytes(len(body) % 2)
        return checked(
            struct.pack("<HIBB6s", number, 16 + len(body), 20, 20, b"" if number else b"SCPECG") + body
        )

    blocks = {number: section(number, body) for number, body in (sections or scp_sections()).items() if body}
    table, index = b"", 7 + 16 + 10 * len(blocks)
    for number, block in blocks.items():
        table += struct.pack("<HII", number, len(block), index)
        index += len(block)
    body = section(0, table) + b"".join(blocks.values())
    (folder / "exam.scp").write_bytes(checked(struct.pack("<I", 6 + len(body)) + body))
    return folder / "exam.scp"


def edf(folder, values=COUNTS, unit="uV", labels=LEADS, others=()):
    scale = {"physical_dimension": unit, "physical_range": (-10000, 10000), "digital_range": (-2000, 2000)}
    signals = [
        edfio.EdfSignal(5.0 * lead, FS, label=f"ECG {name}", **scale)
        for name, lead in zip(labels, values, strict=True)
    ]
    edfio.Edf([*signals, *others], patient=edfio.Patient(name=PATIENT, sex="F"), annotations=[]).write(
        folder / "exam.edf"
    )
    return folder / "exam.edf"


def code_tracing(mv, order=range(12)):
    """As CODE stores an exam: samples by leads, doubled, and padded on both sides."""
    before = (4096 - mv.shape[1]) // 2
    return np.pad(2 * mv[list(order)].T, ((before, 4096 - before - mv.shape[1]), (0, 0))).astype("f4")


def hdf5(folder, **datasets):
    with h5py.File(folder / "exams.hdf5", "w") as file:
        file.update(datasets)
    return folder / "exams.hdf5"


def npz(folder):
    np.savez(folder / "exam.npz", signal=MV, fs=FS, unit="mV", leads=LEADS)
    return folder / "exam.npz"


def table_rows(mv=MV, fs=FS):
    header = ["Time (s)", *(f"{lead} (mV)" for lead in LEADS)]
    return [
        header,
        *([f"{number / fs:.4f}", *(f"{value:.3f}" for value in row)] for number, row in enumerate(mv.T)),
    ]


def table(folder, rows=None, delimiter=",", newline="\n", encoding="utf-8", name="exam.csv"):
    return written(
        folder / name, "".join(delimiter.join(row) + newline for row in rows or table_rows()), encoding
    )


WRITERS = [wfdb, dicom, muse, cardiosoft, philips, aecg, scp, edf, npz, table]
