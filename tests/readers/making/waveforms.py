"""DICOM and SCP-ECG."""

import struct
from binascii import crc_hqx

import numpy as np
import pydicom
from pydicom.dataset import Dataset, FileMetaDataset

from lynx import LEADS
from tests.readers.making.exam import COUNTS, FS, LINES, PATIENT, packed

SCP_CODES = [1, 2, 61, 62, 63, 64, 3, 4, 5, 6, 7, 8]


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
        SpecificCharacterSet="ISO_IR 100",
        WaveformAnnotationSequence=[
            *(item(UnformattedTextValue=line) for line in LINES),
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
        8: struct.pack("<BHBB3BB", 1, 2020, 3, 4, 10, 11, 12, len(LINES))
        + b"".join(struct.pack("<BH", 1, len(line) + 1) + line.encode("latin-1") + b"\0" for line in LINES),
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
