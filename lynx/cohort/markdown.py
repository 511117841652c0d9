"""Tables that read well in a terminal and paste into the docs."""

from collections.abc import Sequence

from lynx.table import Table


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    table = [[cell.replace("|", "\\|") for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    table.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in table)


def markdown(table: Table) -> str:
    return "\n\n".join(
        filter(None, [f"## {table.title}", markdown_table(table.columns, table.rows), table.note])
    )
