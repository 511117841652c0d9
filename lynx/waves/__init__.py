"""From a recording to beats, wave boundaries, measurements and quality."""
