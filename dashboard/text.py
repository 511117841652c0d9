"""Users' text on a page."""

import re
import string

_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")


def literal(text: object) -> str:
    """Markdown that shows `text` as it is: a file name cannot become a link, an image or an icon.

    Streamlit finds addresses, emoji and icons after it has resolved escapes, so each punctuation mark
    stands in a text directive of its own.
    """
    return _PUNCTUATION.sub(lambda mark: f"\\{mark[0]}", str(text)).replace("\n", "  \n")
