"""The tables and figures that `lynx-train audit` wrote."""

from pathlib import Path

import streamlit as st

from dashboard.text import literal
from lynx.cohort.audit.record import FIGURES, CohortAudit, Table


def show(audit: CohortAudit, folder: Path) -> None:
    for caution in audit.cautions:
        st.warning(literal(caution))
    st.caption(literal(f"{audit.model_name} on {audit.exams_name}. {audit.method}"))
    for table in audit.tables[:1]:
        st.subheader(literal(table.title), anchor=False)
        _table(table)
    for name, title in FIGURES.items():
        if name in audit.figures and (folder / name).is_file():
            st.subheader(title, anchor=False)
            st.image(folder / name, width=1100)
    for table in audit.tables[1:]:
        with st.expander(literal(table.title)):
            _table(table)


def _table(table: Table) -> None:
    rows = [dict(zip(table.columns, row, strict=False)) for row in table.texts()]
    st.dataframe(rows, hide_index=True, height="content")
    st.caption(literal(table.note))
