import pytest

import lynx
from lynx.simulator import teaching_cases


@pytest.mark.parametrize("key", teaching_cases())
def test_the_model_calls_each_teaching_case_and_nothing_else(key):
    case = lynx.analyze(teaching_cases()[key])
    assert case.score().calls == ([] if key == "sinus" else [key])
    assert case.quick_flags() == ()
    assert case.quality.cautions == ()
