"""Tables for a terminal."""

from lynx.cohort.markdown import markdown_table

__all__ = ["markdown_table"]
