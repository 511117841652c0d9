import numpy as np
import pytest
from pydicom.uid import DeflatedExplicitVRLittleEndian, ExplicitVRBigEndian, ImplicitVRLittleEndian

import lynx
from lynx import LEADS
from lynx.readers import find_exams, limits
from tests.readers.making import COUNTS, MV, SCP_CODES, assert_holds, code, dicom, dicom_group, refusal


@pytest.mark.parametrize(
    "sources",
    [
        [code("", lead) for lead in LEADS],
        [code(f"5.6.3-9-{number}") for number in SCP_CODES],
        [code(f"2:{number}", "Ableitung") for number in SCP_CODES],
    ],
)
def test_leads_by_name_or_by_code(tmp_path, sources):
    assert_holds(lynx.read(dicom(tmp_path, [dicom_group(sources=sources)])))


def test_the_baseline_is_added_after_scaling(tmp_path):
    group = dicom_group(ChannelSensitivity=2.5, ChannelSensitivityCorrectionFactor=2, ChannelBaseline=100)
    assert_holds(lynx.read(dicom(tmp_path, [group])), MV + 0.1)


@pytest.mark.parametrize("padding", [0, -32768])
def test_only_a_padding_value_that_is_no_sample_blanks_samples(tmp_path, padding):
    values, expected = COUNTS.copy(), MV.copy()
    values[3, 100:110], expected[3, 100:110] = padding, np.nan if padding else 0
    group = dicom_group(values)
    group.add_new("WaveformPaddingValue", "OW", padding.to_bytes(2, "little", signed=True))
    assert_holds(lynx.read(dicom(tmp_path, [group])), expected)


def halves():
    return [
        dicom_group(COUNTS[rows], [code("", lead) for lead in LEADS[rows]])
        for rows in (slice(7), slice(7, 12))
    ]


def test_groups_of_the_same_seconds_are_joined(tmp_path):
    assert_holds(lynx.read(dicom(tmp_path, halves())))


def test_groups_of_other_seconds_are_not(tmp_path):
    first, later = halves()
    later.MultiplexGroupTimeOffset = 10_000
    exam = lynx.read(dicom(tmp_path, [first, later]))
    assert exam.present.sum() == 7
    assert exam.notes[0].endswith("V2, V3, V4, V5, V6.")


@pytest.mark.parametrize("syntax", [ImplicitVRLittleEndian, DeflatedExplicitVRLittleEndian])
def test_transfer_syntaxes(tmp_path, syntax):
    assert_holds(lynx.read(dicom(tmp_path, syntax=syntax)))


def test_big_endian_samples(tmp_path):
    group = dicom_group(COUNTS.astype("i2").byteswap())
    assert_holds(lynx.read(dicom(tmp_path, [group], syntax=ExplicitVRBigEndian)))


def test_deflated_files_have_a_limit_of_their_own(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "DEFLATED_DICOM_BYTES", 1000)
    refusal(dicom(tmp_path, syntax=DeflatedExplicitVRLittleEndian), "compressed DICOM file is")


def test_no_sensitivity_means_no_unit(tmp_path):
    path = dicom(tmp_path, [dicom_group(ChannelSensitivity=None)])
    refusal(path, "does not state its unit")
    assert_holds(lynx.read(path, unit="5uV"))


def test_an_image_and_an_overstated_length(tmp_path):
    refusal(dicom(tmp_path, []), "holds no waveform")
    group = dicom_group()
    group.NumberOfWaveformSamples = 4_000_000_000
    refusal(dicom(tmp_path, [group]), "over the limit")


@pytest.mark.parametrize("dropped", [128, 132])
def test_a_file_without_its_preamble_or_a_suffix(tmp_path, dropped):
    path = dicom(tmp_path, name="IM0001")
    path.write_bytes(path.read_bytes()[dropped:])
    (source,) = find_exams(tmp_path)
    assert_holds(source.read())
