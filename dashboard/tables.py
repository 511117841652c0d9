"""Lay a `Table` out on a page."""

import re
from html import escape

import streamlit as st

from lynx.table import Table


def show_table(table: Table) -> None:
    """Every cell stays text. A table that is wider than its place scrolls sideways."""
    head = "".join(f'<th scope="col">{escape(column)}</th>' for column in table.columns)
    body = "".join(f"<tr>{_cells(table, row)}</tr>" for row in range(len(table.rows)))
    st.html(
        f'<figure class="result"><figcaption>{escape(table.title)}</figcaption>'
        f'<div tabindex="0"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'
        f"<p>{escape(table.note)}</p></figure>"
    )


def _cells(table: Table, row: int) -> str:
    name, *cells = (
        f"<strong>{_figure(cell)}</strong>" if (row, column) in table.strong else _figure(cell)
        for column, cell in enumerate(table.rows[row])
    )
    return f'<th scope="row">{name}</th>' + "".join(f"<td>{cell}</td>" for cell in cells)


def _figure(cell: str) -> str:
    """An interval after a figure, as in "0.91 (0.88 to 0.94)", stays on one line."""
    return re.sub(r" (\([-+.,%\d]+(?: to |[-–])[-+.,%\d]+\))$", r" <small>\1</small>", escape(cell))
