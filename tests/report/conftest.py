from dataclasses import replace

import pytest

import lynx
from lynx import report
from lynx.exam import CartMeasurements
from lynx.simulator import simulate
from tests.report.helpers import CALIPER, read, signed, tiny_model

PINS = [
    lynx.Probe(heart_rate=45, delete={"QRS"}, leads={"II", "V1"}),
    lynx.Probe(heart_rate=240, rate_mode="preserve"),
]


@pytest.fixture(scope="package")
def case():
    exam = simulate(conduction="RBBB", heart_rate_bpm=60, duration_s=5).exam
    cart = CartMeasurements(heart_rate_bpm=61, pr_ms=177, qrs_ms=139)
    statement = {"cart_statements": ("Sinus rhythm", ">>> Acute MI <<<")}
    return lynx.analyze(
        replace(exam, name="ward-7.xml", cart=cart, start_s=20, record_duration_s=90, **statement),
        tiny_model(),
    )


@pytest.fixture(scope="package")
def made(case):
    """The default report, with a signed read, a caliper and pins."""
    draft = read("RBBB", note="Checked in V1.", calipers=(CALIPER,), pins=(PINS[0].to_dict(),))
    return report.build(case, reviews=[signed(case, "Reader A", draft)], pins=PINS, calipers=[CALIPER])


@pytest.fixture(scope="package")
def full(case):
    return report.build(case, pins=PINS, full=True)
