"""Type for the PDF. All text passes through here, so that none of it is read as markup or lost."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any
from xml.sax.saxutils import escape

from reportlab.lib.colors import Color, HexColor
from reportlab.lib.enums import TA_RIGHT
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import Flowable, KeepTogether, Paragraph, Table

import lynx.table
from lynx.sheet import WIDTH_MM
from lynx.support.assets import ASSETS

REGULAR, BOLD = "LiberationSans-Regular", "LiberationSans-Bold"
for _name in (REGULAR, BOLD):
    pdfmetrics.registerFont(TTFont(_name, ASSETS / "fonts" / f"{_name}.ttf"))
GLYPHS = set.intersection(*(set(pdfmetrics.getFont(name).face.charToGlyph) for name in (REGULAR, BOLD)))

# Colour never carries a meaning alone: each use has a word or a sign beside it, for grey printers.
INK, MUTED, RULE, WASH = map(HexColor, ("#16202a", "#55616d", "#c5ccd3", "#eef2f6"))
NAVY, BLUE, ORANGE, AMBER, AMBER_WASH = map(HexColor, ("#17365d", "#0072b2", "#d55e00", "#8a4b00", "#fff3dc"))
RED, RED_WASH = HexColor("#a4161a"), HexColor("#fde4e2")
WIDTH = WIDTH_MM * mm


def style(size: float, font: str = REGULAR, colour: Color = INK, **more: Any) -> ParagraphStyle:
    return ParagraphStyle("", fontName=font, fontSize=size, leading=1.22 * size, textColor=colour, **more)


TITLE = style(13, BOLD, NAVY, spaceAfter=2 * mm, keepWithNext=True)
HEADING = style(9.5, BOLD, NAVY, spaceBefore=3.5 * mm, spaceAfter=1.2 * mm, keepWithNext=True)
BODY = style(8.5, spaceAfter=0.8 * mm)
CELL = style(8)
COLUMN_HEAD = style(7, BOLD, MUTED)
SMALL = style(7, colour=MUTED)
# Without a font of its own, a table would put an unembedded Helvetica into the PDF.
CELLS = (("VALIGN", (0, 0), (-1, -1), "TOP"), ("FONTNAME", (0, 0), (-1, -1), REGULAR))


class Markup(str):
    """Text that is already escaped."""


def printable(text: str) -> str:
    """A character that the font lacks, or that would print invisibly or backwards, becomes [U+XXXX]."""
    if text.isascii() and text.isprintable():
        return text
    return "".join(
        char if _prints(char) else " " if char.isspace() else f"[U+{ord(char):04X}]"
        for char in unicodedata.normalize("NFC", text)
    )


def _prints(char: str) -> bool:
    return ord(char) in GLYPHS and char.isprintable() and unicodedata.bidirectional(char) not in ("R", "AL")


def markup(*parts: str) -> Markup:
    return Markup("".join(part if isinstance(part, Markup) else _escaped(part) for part in parts))


def _escaped(text: str) -> str:
    return "<br/>".join(escape(printable(line)) for line in text.replace("\r\n", "\n").split("\n"))


def bold(text: str) -> Markup:
    return Markup(f'<font name="{BOLD}">{markup(text)}</font>')


def tinted(text: str, colour: Color) -> Markup:
    return Markup(f'<font color="{colour.hexval()}">{markup(text)}</font>')


def aside(text: str) -> Markup:
    return Markup(f'<font name="{REGULAR}" size="7">{tinted(text, MUTED)}</font>')


def lines(texts: Iterable[str]) -> Markup:
    return Markup("<br/>".join(map(markup, texts)))


def para(text: str, look: ParagraphStyle = BODY) -> Paragraph:
    return Paragraph(markup(text), look)


def one_line(text: str, width: float, size: float, font: str = REGULAR) -> str:
    """`text` made printable and, if it is too wide, cut in the middle: a file name's end matters too."""
    shown = whole = printable(text)
    keep = min(len(whole), 400) // 2
    while keep > 1 and pdfmetrics.stringWidth(shown, font, size) > width:
        keep -= 1
        shown = f"{whole[:keep]}…{whole[-keep:]}"
    return shown


def height_of(flowables: Sequence[Flowable], width: float) -> float:
    return sum(f.wrap(width, 1e6)[1] + f.getSpaceBefore() + f.getSpaceAfter() for f in flowables)


def table(
    header: Sequence[str],
    rows: Sequence[Sequence[str | Flowable]],
    widths_mm: Sequence[float],
    *,
    numeric: Sequence[int] = (),
    shaded: Sequence[int] = (),
    padding: float = 2.0,
) -> Table:
    """A ruled table whose cells wrap and may break across pages. `shaded` indexes `rows`."""

    def cells(row: Sequence[str | Flowable], look: ParagraphStyle) -> list[Flowable]:
        right = look.clone("", alignment=TA_RIGHT) if numeric else look
        return [
            para(cell, right if k in numeric else look) if isinstance(cell, str) else cell
            for k, cell in enumerate(row)
        ]

    head = [cells(header, COLUMN_HEAD)] if header else []
    commands = [
        *CELLS,
        ("LINEBELOW", (0, 0), (-1, -1), 0.25, RULE),
        *[(f"{side}PADDING", (0, 0), (-1, -1), padding) for side in ("TOP", "BOTTOM")],
        *[(f"{side}PADDING", (0, 0), (-1, -1), 3) for side in ("LEFT", "RIGHT")],
        *[("BACKGROUND", (0, k + len(head)), (-1, k + len(head)), WASH) for k in shaded],
    ]
    if head:
        commands += [("LINEBELOW", (0, 0), (-1, 0), 0.6, NAVY), ("VALIGN", (0, 0), (-1, 0), "BOTTOM")]
    return Table(
        head + [cells(row, CELL) for row in rows],
        [width * mm for width in widths_mm],
        style=commands,
        repeatRows=len(head),
        splitInRow=1,
        hAlign="LEFT",
    )


def laid_out(result: lynx.table.Table, width_mm: float = WIDTH_MM, together: bool = True) -> list[Flowable]:
    """A result's own table, in several parts if its columns do not fit side by side.

    Each part stays on one page if `together`. Such parts cannot be measured, or put inside another table.
    """

    def needed_mm(texts: Iterable[str]) -> float:
        widest = max((pdfmetrics.stringWidth(text, BOLD, CELL.fontSize) for text in texts), default=0)
        return widest / mm + 2.5

    names_mm = min(needed_mm([result.columns[0], *(row[0] for row in result.rows)]), 0.35 * width_mm)
    heads = (word for column in result.columns[1:] for word in column.split())
    cell_mm = min(max(needed_mm([*heads, *(cell for row in result.rows for cell in row[1:])]), 12), 32)
    story: list[Flowable] = []
    for part in result.split(int((width_mm - names_mm) // cell_mm)):
        count = len(part.columns) - 1
        rows = [
            [bold(cell) if (r, c) in part.strong else cell for c, cell in enumerate(row)]
            for r, row in enumerate(part.rows)
        ]
        widths_mm = [names_mm, *[min((width_mm - names_mm) / max(count, 1), 2 * cell_mm)] * count]
        body = table(part.columns, rows, widths_mm, numeric=range(1, count + 1), padding=1)
        notes = [para(part.note, SMALL)] if part.note else []
        block = [para(part.title, HEADING), body, *notes]
        story += [KeepTogether(block)] if together else block
    return story


def columns(blocks: Sequence[Any], widths_mm: Sequence[float]) -> Table:
    """Flowables, or lists of them, side by side with their tops level."""
    commands = [(f"{side}PADDING", (0, 0), (-1, -1), 0) for side in ("TOP", "BOTTOM", "LEFT", "RIGHT")]
    return Table([list(blocks)], [w * mm for w in widths_mm], style=[*CELLS, *commands], hAlign="LEFT")


def grid(blocks: Sequence[Any], width_mm: float) -> list[Flowable]:
    """Blocks of one width, in as many rows as they need."""
    across = int(WIDTH_MM / width_mm + 0.01)
    rows = (blocks[first : first + across] for first in range(0, len(blocks), across))
    return [columns(row, [width_mm] * len(row)) for row in rows]


def notice(text: str, wash: Color = AMBER_WASH) -> Paragraph:
    """A tinted band across the page, for what must be read before the numbers."""
    inset = 1.2 * mm
    size, colour = (9, RED) if wash is RED_WASH else (8, INK)
    look = style(
        size, colour=colour, backColor=wash, borderPadding=(0.7 * mm, inset, 0.9 * mm), leftIndent=inset
    )
    return para(text, look.clone("", rightIndent=inset, spaceBefore=0.7 * mm, spaceAfter=1.9 * mm))
