"""A model's findings: a card for each label that needs attention, and a line for each other one."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape
from typing import TYPE_CHECKING

import streamlit as st

from dashboard.text import literal
from lynx.audit import words

if TYPE_CHECKING:
    from lynx.audit.findings import Finding
    from lynx.case import Case

ORDER = ("withheld", "doubtful", "holds", "not_called")


def show_findings(case: Case) -> None:
    scores = case.score()
    overview = words.overview(case.labels, scores.calls, scores.withheld)
    st.markdown(f"**{literal(case.model.name)}** · {literal(overview)}")
    found = sorted(case.findings().values(), key=lambda it: (ORDER.index(it.verdict), not it.flags))
    cards = [_card(it) for it in found if not it.brief]
    lines = [_line(it) for it in found if it.brief]
    remarks = (words.taught(case.model.taught), words.not_assessed(case.labels))
    st.html(
        f'<div class="findings"><div class="cards">{"".join(cards)}</div>'
        f'<ul class="brief">{"".join(lines)}</ul>{"".join(f"<p>{escape(it)}</p>" for it in remarks)}</div>'
    )


def show_card(finding: Finding) -> None:
    st.html(f'<div class="findings">{_card(finding)}</div>')


def _card(finding: Finding) -> str:
    titles = {flag.sentence: f"<b>{escape(flag.title)}.</b> " for flag in finding.flags}
    against = "".join(f"<li>{titles.get(it, '')}{escape(it)}</li>" for it in finding.against)
    details = f"<details><summary>Controls and seeds</summary>{_list(finding.details)}</details>"
    return (
        f'<article data-finding="{escape(finding.label)}" data-verdict="{finding.verdict}">'
        f'<h4>{escape(finding.headline)}</h4><ul class="against">{against}</ul>'
        f"{_list(finding.sentences)}{details if finding.details else ''}</article>"
    )


def _line(finding: Finding) -> str:
    text = f"<b>{escape(finding.headline)}.</b> {escape(' '.join(finding.sentences))}"
    return f'<li data-finding="{escape(finding.label)}">{text}</li>'


def _list(sentences: Iterable[str]) -> str:
    return f"<ul>{''.join(f'<li>{escape(sentence)}</li>' for sentence in sentences)}</ul>"
