"""Run one function over many items on all cores, in order and in flat memory."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import closing
from itertools import islice
from typing import TypeVar

from tqdm import tqdm

from lynx.errors import LynxError

Item = TypeVar("Item")
Result = TypeVar("Result")

# A forked worker starts with the model loaded. A spawned one spends seconds importing torch, which only a
# long batch repays.
EXAMS_PER_WORKER = {"fork": 8, "spawn": 200}
BATCH = 8

tqdm.monitor_interval = 0  # its thread would be running when the workers are forked


def cores() -> int:
    from joblib import cpu_count  # unlike os.cpu_count, it heeds a container's quota

    return cpu_count()


def useful_workers(exams: int, most: int | None) -> int:
    each = EXAMS_PER_WORKER[start_method()]
    return 1 if exams < 2 * each else min(most or cores(), exams // each)


def start_method() -> str:
    """Forking is safe only on Linux, and there only without other threads, which a server has."""
    return "fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn"


def in_order(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int, queued_each: int = 8
) -> Generator[Result, None, None]:
    """The workers end with this process, even if it is killed."""
    if workers == 1:
        yield from map(function, items)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context(start_method()), _start_worker)
    queued: deque[Future[Result]] = deque()
    try:
        for item in items:
            queued.append(pool.submit(function, item))
            if len(queued) >= workers * queued_each:
                yield queued.popleft().result()
        while queued:
            yield queued.popleft().result()
    except BrokenExecutor as error:
        raise LynxError("A worker was killed, perhaps for lack of memory; try fewer --workers.") from error
    finally:
        pool.shutdown(cancel_futures=True)


def in_batches(
    function: Callable[[list[Item]], list[Result]], items: Iterable[Item], workers: int
) -> Generator[Result, None, None]:
    """As `in_order`, for a function that is quicker on a few items together."""
    remaining = iter(items)
    batches = iter(lambda: list(islice(remaining, BATCH)), [])
    with closing(in_order(function, batches, workers, queued_each=3)) as results:
        for batch in results:
            yield from batch


def use_one_thread() -> None:
    """One exam is too small to share out, and OpenMP does not survive a fork."""
    import torch

    torch.set_num_threads(1)


def _start_worker() -> None:
    use_one_thread()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it at once, and without a traceback
    threading.Thread(target=_leave_with_parent, daemon=True).start()


def _leave_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
