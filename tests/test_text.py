from dataclasses import fields

from lynx.exam import CartMeasurements
from lynx.text import MEASUREMENTS, listing, withheld
from lynx.waves.measurements import FIELDS


def test_every_measurement_of_ours_and_the_carts_has_a_name():
    assert set(MEASUREMENTS) == set(FIELDS) - {"median_rate_bpm"}  # for labels and the JSON; not printed
    paired = {quantity.cart_field for quantity in MEASUREMENTS.values()} - {""}
    assert paired == {field.name for field in fields(CartMeasurements)}


def test_a_reason_is_given_once():
    reasons = {"qt_ms": "Noise.", "pr_ms": "No P.", "qrs_ms": "Noise."}
    assert withheld(reasons) == ["PR withheld. No P.", "QRS, QT withheld. Noise."]


def test_listing():
    assert [listing("a"), listing("ab", "or"), listing("abc")] == ["a", "a or b", "a, b and c"]
