import pytest

from lynx import review
from lynx.review.desk import Desk
from lynx.review.names import Reader
from lynx.review.store import Store

SESSION = "126955315d5d23e0"
MODEL = "ac1a482094603aef20bf8355a3bbabaae28a2614da012d0661ab25ec4f15520e"


@pytest.fixture(params=["opened", "restored"])
def store(request, released):
    if request.param == "opened":
        return Store(released / "reviews.sqlite")
    review.restore(released / "reviews.sqlite", released / "new.sqlite")
    return Store(released / "new.sqlite")


def test_every_read_is_there_and_intact(store):
    desk = Desk(store, SESSION, Reader("Reader C"), MODEL)
    file = desk.file(1)
    ruling, second, first = file.reviews
    assert all(one.intact for one in file.reviews) and file.adjudication is ruling
    assert [signed.kind for signed in first.history] == ["first", "final", "amendment"]
    assert (first.read.present, second.read.present) == (("RBBB",), ("LBBB",))
    assert (first.read.calipers[0]["end_s"], first.read.pins[0]["heart_rate"]) == (1.8, 45)
    assert desk.exam(file).sha256 == first.latest.signal_sha256
