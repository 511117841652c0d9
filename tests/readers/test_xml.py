import struct

import numpy as np
import pytest
import sierraecg

import lynx
from lynx.readers import limits
from tests.readers import making
from tests.readers.making import COUNTS, FS, MV, assert_holds, edited, refusal, written

DERIVED_MV = 0.01  # MUSE stores eight leads, and the other four are computed from rounded counts


def test_muse_gives_the_carts_measurements_not_the_edited_ones(tmp_path):
    cart = lynx.read(making.muse(tmp_path)).cart
    assert (cart.heart_rate_bpm, cart.pr_ms, cart.qrs_axis_deg) == (70, 160, -90)


@pytest.mark.parametrize(
    ("write", "old", "new", "says"),
    [
        (making.muse, ">Rhythm<", ">Median<", "no rhythm waveform"),
        (making.muse, ">2500<", ">5000<", "2,500 of 5,000 declared"),
        (making.muse, "MICROVOLTS", "", "does not state its unit"),
        (making.cardiosoft, "StripData", "Other", "no rhythm strip"),
        (making.cardiosoft, '"V2">', '"V2">1,x,', "damaged"),
        (making.aecg, '<increment value="4" unit="ms"/>', "", "does not state its sampling rate"),
    ],
)
def test_incomplete_exports(tmp_path, write, old, new, says):
    refusal(edited(write(tmp_path), old, new), says)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("entity", ['e "ha"', 'e SYSTEM "{uri}"', '% e SYSTEM "{uri}"'])
def test_entities_are_refused(tmp_path, entity, encoding):
    uri = written(tmp_path / "private.txt", making.PATIENT).as_uri()
    text = f"<!DOCTYPE RestingECG [<!ENTITY {entity.format(uri=uri)}>]><RestingECG>&e;</RestingECG>"
    refusal(written(tmp_path / "exam.xml", text, encoding), "declares entities")


@pytest.mark.parametrize(
    ("declared", "used", "name"),
    [
        ("Shift_JIS", "shift_jis", "山田"),
        ("GB2312", "gb2312", "王"),
        ("UTF-8", "cp1252", "João"),
        ("UTF-16", "utf-8", "Иванов"),
        ("UTF-8", "utf-16", "Михаил"),
        ("UTF-16", "utf-16-le", "Михаил"),
        ("UTF-8", "utf-8-sig", "Łukasz"),
    ],
)
def test_no_name_or_declared_encoding_hides_the_samples(tmp_path, declared, used, name):
    text = making.muse(tmp_path, lines=()).read_text()
    text = text.replace("ISO-8859-1", declared).replace(making.PATIENT, name)
    assert_holds(lynx.read(written(tmp_path / "exam.xml", text, used)), tolerance_mv=DERIVED_MV)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "latin-1"])
def test_a_micro_sign_in_the_unit(tmp_path, encoding):
    text = making.muse(tmp_path).read_text().replace("MICROVOLTS", "µV")
    assert_holds(lynx.read(written(tmp_path / "exam.xml", text, encoding)), tolerance_mv=DERIVED_MV)


def test_muse_blocks_without_a_type_give_the_rhythm(tmp_path):
    assert_holds(lynx.read(edited(making.muse(tmp_path), "WaveformType", "Other")), tolerance_mv=DERIVED_MV)


def test_a_named_dtd_is_not_opened(tmp_path):
    broken = written(tmp_path / "broken.dtd", "<!ENTITY")
    assert lynx.read(edited(making.muse(tmp_path), "restecg.dtd", broken.as_uri())).fs == FS


def test_the_number_of_tags_is_limited(tmp_path):
    refusal(written(tmp_path / "exam.xml", "<a>" * (limits.XML_TAGS + 1)), "number of XML tags")


def test_the_philips_writer_of_these_tests_agrees_with_sierraecg(tmp_path):
    leads = sierraecg.read_file(str(making.philips(tmp_path))).leads
    np.testing.assert_array_equal([lead.samples for lead in leads], COUNTS)


@pytest.mark.parametrize("compression", ["XLI", "Uncompressed"])
def test_philips_with_a_pulse_and_without(tmp_path, compression):
    pulse = np.tile([0] * 100 + [200] * 50 + [0] * 100, (12, 1))
    with_pulse = lynx.read(making.philips(tmp_path, np.hstack([COUNTS, pulse]), compression))
    assert_holds(with_pulse)
    assert with_pulse.window == "0-10 s"
    eleven = making.counts(11)
    assert_holds(lynx.read(making.philips(tmp_path, eleven, compression), start_s=1), eleven[:, FS:] * 0.005)


def test_philips_in_plain_text(tmp_path):
    text = making.philips(tmp_path, compression="Uncompressed").read_text("utf-16")
    text = text.replace("Base64", "Plain").replace(making.encoded(COUNTS), " ".join(map(str, COUNTS.ravel())))
    assert_holds(lynx.read(written(tmp_path / "plain.xml", text, "utf-16")))


def test_philips_decompression_is_bounded(tmp_path):
    chunk = making.packed("".join(f"{code:010b}" for code in [0, *range(256, 1023), *[1022] * 5000]))
    refusal(
        making.philips(tmp_path, data=struct.pack("<I4x", len(chunk)) + chunk),
        "more samples than it declares",
    )


def test_aecg_leads_recorded_one_after_another_are_not_mixed(tmp_path):
    assert_holds(lynx.read(making.aecg(tmp_path, [(0, range(6)), (0, range(6, 12))])))
    exam = lynx.read(making.aecg(tmp_path, [(0, range(8)), (10, range(8, 12))]))
    assert_holds(exam, np.vstack([MV[:8], np.full((4, MV.shape[1]), np.nan)]))
    assert "same seconds" in exam.notes[0]
