"""Users' text on a page."""

import re
import string

_ESCAPES = str.maketrans({mark: f"\\{mark}" for mark in string.punctuation})
# Streamlit looks for addresses, emoji, icons and arrows after it has resolved the escapes, so an empty
# element has to cut each of them in two.
_CUTS = re.compile(r"(?<=:)(?=/|\S*:)|(?<=@)|(?<=www)(?=\.)|(?<=[-<>~])(?=[->=])", re.IGNORECASE)


def literal(text: object) -> str:
    """Markdown that shows `text` as it is: a file name cannot become a link, an image or an icon."""
    escaped = ":gray[]".join(piece.translate(_ESCAPES) for piece in _CUTS.split(str(text)))
    return "  \n".join(line.lstrip() for line in escaped.split("\n"))  # an indent would start a code block
