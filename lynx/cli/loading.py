"""Opening the exam and the model that a command names, and starting quickly."""

from __future__ import annotations

import gc
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

import lynx
from lynx.cli.arguments import reading_options
from lynx.exam import Exam


@contextmanager
def loading() -> Iterator[None]:
    """For a block that imports torch or Numba. Their objects live as long as the process, and searching
    them for garbage, while they load and again at exit, takes a third of a short command's time.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def open_case(args: Namespace) -> lynx.Case:
    with loading():
        exam = read_exam(args)  # first, so that a bad file is refused before torch is loaded
        return lynx.analyze(exam, args.model)


def read_exam(args: Namespace) -> Exam:
    return lynx.read(args.path, **reading_options(args))
