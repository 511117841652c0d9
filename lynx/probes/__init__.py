"""Edits of a tracing: another rate, interval or order of beats, a wave removed or replaced."""
