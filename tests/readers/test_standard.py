"""The step that all formats share."""

import pickle
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lynx
from lynx import LEADS
from lynx.readers import MissingDetails, printout
from lynx.readers.details import fitting_orders
from lynx.readers.facts import age_between, cart_measurements
from lynx.readers.leads import lead_named, limb_misfit
from lynx.readers.recording import Recording
from lynx.readers.standard import to_exam
from lynx.readers.units import millivolts
from lynx.simulator import simulate
from tests.readers.making import EIGHT, FS, MV, assert_holds

EXACT = simulate(fs=FS).exam.signal


def standard(values=MV, names=LEADS, stated=None, **options):
    known = {"fs": FS, "names": names, "mv_per_unit": 1.0} | (stated or {})
    return to_exam(Recording.of_array(values, **known), "exam", **options)


@pytest.mark.parametrize(
    ("spelling", "lead"),
    {
        "i": "I", "Lead I (Einthoven)": "I", "DII": "II", "D3": "III", "lead_iii": "III", "AVR": "aVR",
        "MDC_ECG_LEAD_aVL": "aVL", "ECG aVF": "aVF", "Lead-aVR": "aVR", " v 1 ": "V1", "C4": "V4",
        "Derivación V6": "V6", "-aVR": "-aVR", "Lead −aVR": "-aVR", "aVR, augmented voltage, right": "aVR",
        "Ⅲ": "III", "MLII": None, "V4R": None, "V7": None, "vx": None, "Lead 1": None, "-I": None, "": None,
    }.items(),
)  # fmt: skip
def test_lead_spellings(spelling, lead):
    assert lead_named(spelling) == lead


@pytest.mark.parametrize(
    ("unit", "mv"),
    {
        "mv": 1,
        "µV": 1e-3,
        "μV": 1e-3,
        "MICROVOLTS": 1e-3,
        "uVperLsb": 1e-3,
        "V": 1e3,
        "4,88 uV": 0.00488,
    }.items(),
)
def test_units(unit, mv):
    assert millivolts(unit) == pytest.approx(mv)


@pytest.mark.parametrize("unit", ["", None, "mmHg", "\ufffdV", "0uV", "mV*100", "counts"])
def test_other_units_are_not_guessed(unit):
    assert millivolts(unit) is None


@given(st.permutations(range(12)))
def test_stored_order_does_not_matter(order):
    assert_holds(standard(MV[order], [LEADS[k] for k in order]))


@pytest.mark.parametrize("pair", list(combinations(range(6), 2)))
def test_any_two_limb_leads_give_the_other_four(pair):
    kept = [*pair, *range(6, 12)]
    exam = standard(EXACT[kept], [LEADS[k] for k in kept])
    assert_holds(exam, EXACT)
    assert "Computed" in exam.notes[0]


def test_nothing_is_derived_from_a_flat_lead():
    values = MV[EIGHT] * np.array([[0]] + [[1]] * 7)
    assert list(standard(values, [LEADS[k] for k in EIGHT]).present) == [True] * 2 + [False] * 4 + [True] * 6


def test_cabrera_order_has_its_avr_turned_back():
    values = np.vstack([MV[[4, 0]], -MV[3], MV[[1, 5, 2]], MV[6:]])
    assert_holds(standard(values, None, leads="cabrera"))
    assert fitting_orders(values) == ["cabrera"]


def test_missing_leads_are_rows_of_nan_and_six_are_scored():
    six = standard(MV[:2], LEADS[:2])
    assert list(six.present) == [True] * 6 + [False] * 6
    assert set(lynx.analyze(six).score().probabilities) == set(lynx.LABELS)
    with pytest.raises(lynx.CannotScore, match="6 usable leads"):
        lynx.analyze(standard(MV[7:], LEADS[7:])).score()


def test_swapped_limb_leads_open_as_they_are_and_are_flagged():
    swapped = MV[[0, 2, 1, *range(3, 12)]]
    exam = standard(swapped)
    assert_holds(exam, swapped)
    assert any("Einthoven" in caution for caution in lynx.analyze(exam).quality.cautions)


@pytest.mark.parametrize(
    ("names", "says"), [(["MLII", "V5"], "only V5"), (["II", "ii"], "II more than once")]
)
def test_leads_that_make_no_ecg(names, says):
    with pytest.raises(lynx.UnreadableFile, match=says):
        standard(MV[:2], names)


@pytest.mark.parametrize(
    "names", [[f"V{k}" for k in range(1, 13)], [*"ABCDEF", *(f"C{k}" for k in range(1, 7))]]
)
def test_column_numbers_and_eeg_electrodes_are_not_taken_for_chest_leads(names):
    with pytest.raises(MissingDetails, match="lead order"):
        standard(names=names)


def test_what_is_missing_is_asked_for_with_a_preview():
    with pytest.raises(MissingDetails, match="fs=") as caught:
        standard(stated={"fs": None, "mv_per_unit": None})
    lack = pickle.loads(pickle.dumps(caught.value))
    assert lack.missing == ("fs", "unit")
    np.testing.assert_array_equal(lack.preview, MV)


def test_options_fill_gaps_and_never_overrule_the_file():
    assert_holds(standard(MV * 200, None, {"fs": None, "mv_per_unit": None}, fs=FS, unit="5uV", leads=LEADS))
    exam = standard(fs=1000, unit="uV", leads="mimic")
    assert_holds(exam)
    (note,) = exam.notes
    assert all(fact in note for fact in ("rate", "unit", "lead order", "not used"))


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"leads": "eight"}, "names 8 channels but the file has 12"),
        ({"leads": "I,II,X"}, "'X' is no lead"),
        ({"leads": 12}, "lead order must be"),
        ({"unit": "mm"}, "must be mV, uV"),
        ({"fs": 5}, "needs 50 to 20,000 Hz"),
        ({"fs": "fast"}, "needs 50 to 20,000 Hz"),
        ({"start_s": 10}, "10.0 s long"),
        ({"start_s": -1}, "cannot start"),
        ({"start_s": float("nan")}, "cannot start"),
    ],
)
def test_bad_options(options, says):
    with pytest.raises(lynx.LynxError, match=says):
        standard(names=None, stated={"fs": None}, **{"fs": FS, "leads": "standard"} | options)


@given(st.sampled_from([0, 30, 581]), st.sampled_from([0, 30, 581]))
def test_zero_padding_is_removed(before, after):
    assert_holds(standard(np.pad(MV, ((0, 0), (before, after)))))


def test_a_noise_free_trace_keeps_its_resting_zeros():
    beats = np.tile(np.pad(MV[:, 100:200], ((0, 0), (75, 75))), 10)
    assert_holds(standard(beats), beats)


@pytest.mark.parametrize("seconds", [8, 10])
@pytest.mark.parametrize(
    "pulse", [[0] * 25 + [1] * 50 + [0] * 25, [0] * 200 + [1] * 50, [0, 0.5] + [1] * 50 + [0] * 9]
)
def test_a_calibration_tail_is_removed(seconds, pulse):
    ecg = MV[:, : seconds * FS]
    exam = standard(np.hstack([ecg, np.tile(pulse, (12, 1))]))
    assert_holds(exam, ecg)
    assert exam.record_duration_s is None


def test_a_tail_that_holds_its_last_value_is_no_pulse():
    held = np.hstack([MV[:, :-50], np.repeat(MV[:, -51:-50], 50, axis=1)])
    assert_holds(standard(held), held)


def test_a_long_record_is_fetched_one_window_at_a_time():
    asked = []

    def fetch(start, stop):
        asked.append((start, stop))
        return MV[:, : stop - start]

    day = Recording(fetch, 12, 86400 * FS, FS, LEADS, 1.0)
    assert to_exam(day, "").window == "0-10 s of 86400 s"
    assert to_exam(day, "", start_s=86395).window == "86395-86400 s of 86400 s"
    assert asked == [(0, 10 * FS), (86395 * FS, 86400 * FS)]


@pytest.mark.parametrize(
    "values",
    [MV * 1000, MV / 1000, MV / np.ptp(MV, axis=1, keepdims=True), MV / MV.std(axis=1, keepdims=True)],
)
def test_amplitudes_that_cannot_be_millivolts_are_marked(values):
    exam = standard(values)
    assert not exam.calibrated and len(exam.notes) == 1


def test_sentinels_are_no_measurements():
    assert cart_measurements(pr_ms=0, qrs_ms=29999, qt_ms="---", qrs_axis_deg=-32768) is None
    assert cart_measurements(qrs_axis_deg="300").qrs_axis_deg == -60


def test_ages():
    assert [age_between(born, "2020-03-04") for born in ("19590305", "20200101", "", "20210101")] == [
        60,
        0.2,
        None,
        None,
    ]


@pytest.mark.parametrize("filler", [0, np.nan])
@pytest.mark.parametrize(("rows", "rhythm"), [(6, []), (3, []), (3, [1]), (4, [1, 6])])
def test_digitised_paper_has_gaps_where_a_lead_was_not_printed(filler, rows, rhythm):
    whole = MV + 0.0025  # so that no printed sample equals the filler
    printed = np.arange(12)[:, None] // rows == np.arange(2500) * (12 // rows) // 2500
    printed[rhythm] = True
    exam = standard(np.where(printed, whole, filler))
    assert printout.layout(exam.signal, FS) == f"{rows}x{12 // rows}" and exam.notes
    assert np.isnan(exam.signal[~printed]).all() and np.isnan(exam.signal[printed]).mean() < 0.01


def test_rounding_at_a_high_rate_hides_no_pulse_and_breaks_no_relation():
    ecg = np.round(simulate(fs=1000, noise_mv=0).exam.signal / 0.01) * 0.01
    jitter = 0.01 * np.random.default_rng(0).integers(2, size=(12, 1000))
    stored = np.hstack([ecg + 0.1, jitter + np.repeat([0, 0, 1, 0, 0], 200)])
    exam = to_exam(Recording.of_array(stored, fs=1000, names=LEADS, mv_per_unit=1), "")
    assert exam.record_duration_s is None and limb_misfit(exam.signal) < 0.1


def test_a_calibration_pulse_before_the_trace_is_removed():
    assert_holds(standard(np.hstack([np.tile(np.repeat([0, 1, 0], 50), (12, 1)), MV])))
