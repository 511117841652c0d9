"""The one place where a file's bytes become text."""


def decoded(content: bytes, declared: str | None = None) -> str:
    """By its BOM, else in the first encoding that fits. Latin-1 fits any bytes."""
    from bs4.dammit import UnicodeDammit  # slow to import, and most commands decode nothing

    encodings = ["utf-8", declared or "windows-1252", "latin-1"]
    return UnicodeDammit(content, user_encodings=encodings).unicode_markup or "" if content else ""
