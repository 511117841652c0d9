import numpy as np
import pytest

from lynx.readers import read
from lynx.simulator import simulate
from lynx.waves.filter import FS, paper_band_pass
from lynx.waves.paper import lead_marks, lead_r_peaks, paper_marks
from lynx.waves.prepare import prepare
from lynx.waves.strip import P_OFFSET, QRS_OFFSET, QRS_ONSET
from tests.waves.made import with_leads


def test_peaks_ignore_polarity_and_marks_surround_them():
    truth = simulate()
    strip = prepare(with_leads(truth.exam, 6, np.nan))
    peaks = lead_r_peaks(strip.mv[1])[: len(strip.r)]  # it takes the last P wave for a beat
    np.testing.assert_array_equal(lead_r_peaks(-strip.mv[1])[: len(peaks)], peaks)
    np.testing.assert_allclose(peaks / FS, truth.r_s, atol=0.02)
    marks = paper_marks(strip)
    assert ((marks[1, :, QRS_ONSET] < peaks) & (peaks < marks[1, :, QRS_OFFSET])).all()
    assert np.isnan(marks[6]).all()


@pytest.mark.parametrize("samples", [1, 200, 3000])
def test_a_flat_lead_has_no_peaks_and_no_marks(samples):
    peaks = lead_r_peaks(np.zeros(samples))
    assert lead_marks(np.zeros(samples), peaks).shape == (0, 6)


@pytest.mark.parametrize("name", ["JS00001", "JS00002", "JS00004"])
def test_peaks_and_marks_equal_the_baselines(name, data, baseline):
    exam = read(data / "chapman" / f"{name}.hea")
    leads = baseline.preprocess(exam.signal, 500)
    strip = prepare(exam, paper_band_pass)
    expected = baseline.delineate(leads, baseline.build_exam(leads))
    compared = 0
    for index, lead in enumerate(strip.mv / strip.scale_mv):
        peaks, beats = lead_r_peaks(lead), [beat for beat in expected if beat.lead == index]
        np.testing.assert_array_equal(peaks, baseline.r_peaks(leads[index]))
        if len(beats) != len(peaks):
            continue
        marks = lead_marks(lead, peaks)
        if len(peaks) == len(strip.r) and np.abs(peaks - strip.r).max() < 30:
            np.testing.assert_array_equal(paper_marks(strip)[index], marks)
        for beat, own in zip(beats, np.delete(marks, P_OFFSET, axis=1), strict=True):
            assert (beat.marks is not None) == (np.diff(own) >= 0).all()
            if beat.marks is not None:
                np.testing.assert_allclose(own, beat.start + FS * beat.marks)
                compared += 1
    assert compared > 30
