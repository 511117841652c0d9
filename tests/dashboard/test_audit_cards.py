from bs4 import BeautifulSoup

from dashboard.views.audit import cards
from lynx import analyze
from lynx.simulator import teaching_cases
from tests.model.made_up import function_model


def test_a_models_labels_stay_text_and_only_those_in_question_get_a_card(monkeypatch):
    labels, drawn = ['<img src="a"> & "b"', "<i>c</i>"], []
    monkeypatch.setattr(cards.st, "html", drawn.append)
    case = analyze(teaching_cases()["LBBB"], function_model(labels=labels))
    cards.show_findings(case)
    page = BeautifulSoup(*drawn, "html.parser")
    assert [(it.name, it["data-finding"]) for it in page.select("[data-finding]")] == list(
        zip(("article", "li"), labels, strict=True)
    )
    assert page.h4.text == case.finding(labels[0]).headline and not page.select("img, i")
