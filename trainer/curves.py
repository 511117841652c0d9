"""TensorBoard's curves. Its own writer works in a thread, which a full disk ends with a traceback."""

import time
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

from lynx.support.files import writing


class Curves:
    def __init__(self, folder: Path, exams_seen: int) -> None:
        self._path = folder / f"events.out.tfevents.{time.time():.6f}"
        self._write(file_version="brain.Event:2")
        # Hides what a killed run drew after its last save.
        self._write(step=exams_seen + 1, session_log={"status": "START"})

    def add(self, group: str, values: dict[str, float], exams_seen: int) -> None:
        points = [{"tag": f"{group}/{name}", "simple_value": value} for name, value in values.items()]
        self._write(step=exams_seen, summary={"value": points})

    def _write(self, **fields: Any) -> None:
        with writing(self._path), self._path.open("ab") as file:
            RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())
