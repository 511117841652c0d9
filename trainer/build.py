"""`lynx-train build`: turn a labelled data set into a graph store, a part at a time."""

from __future__ import annotations

import argparse
import csv
import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from lynx.cli.arguments import positive
from lynx.datasets import Entry, open_dataset
from lynx.errors import CannotScore, LynxError, UnreadableFile
from lynx.graph.nodes import find_nodes, prepare_strip
from lynx.graph.settings import PREPROCESSING, Preprocessing
from lynx.support.files import discard_drafts, replacing, require_writable
from lynx.support.outputs import require_own, starting_with
from lynx.support.workers import in_order, use_one_thread, useful_workers
from lynx.text import inert
from lynx.waves.delineation import delineate
from lynx.waves.quality import refusal
from trainer import store
from trainer.arguments import natural
from trainer.augment import altered_copy, copies_wanted
from trainer.lesson import Lesson

REJECTED = "rejected.csv"
MOST_SURPRISES = 2  # in one part; more are a fault of the machine or the code, not of the exams
USUAL_PARTS, PART_SIZES = 128, (16, 1024)  # so that a small data set, too, is shared among the cores


@dataclass(frozen=True)
class Settings:
    preprocessing: Preprocessing
    delineate: bool
    copies: int


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", type=Path, help="a data set's folder, or a manifest CSV")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the store's folder")
    parser.add_argument("--preset", choices=PREPROCESSING, default="compact", help="whose preprocessing")
    parser.add_argument("--nodes", choices=("turning", "uniform", "all"), default="turning")
    parser.add_argument(
        "--delineate",
        action=argparse.BooleanOptionalAction,
        help="measure PR and QRS, for auxiliary targets and harmonised labels (default: with compact)",
    )
    parser.add_argument("--copies", type=natural, default=0, help="altered copies of each exam, for training")
    parser.add_argument("--folds", type=int, nargs="+", help="only these folds")
    parser.add_argument("--fs", type=int, choices=(100, 500), help="which of PTB-XL's files to read")
    parser.add_argument("--shard", default="1/1", metavar="K/N", help="build the K-th of N shares")
    parser.add_argument("--part-size", type=positive, help="exams per file (default: 16 to 1,024)")
    parser.add_argument("--workers", type=positive, help="default: every core")


def run(args: argparse.Namespace) -> None:
    settings = Settings(
        replace(PREPROCESSING[args.preset], nodes=args.nodes),
        args.preset == "compact" if args.delineate is None else args.delineate,
        args.copies,
    )
    if settings.copies and not settings.delineate:
        raise LynxError("--copies edits PR and the rate, which needs --delineate.")
    shard = _parse_shard(args.shard)
    dataset = open_dataset(args.dataset, fs=args.fs)
    for note in dataset.notes:
        print(note)
    positions, content_hash = _select(dataset, args.folds)
    size = args.part_size or int(np.clip(len(positions) // USUAL_PARTS, *PART_SIZES))
    blocks = [positions[at : at + size] for at in range(0, len(positions), size)]
    metadata: dict[str, Any] = {**asdict(settings), "parts": len(blocks), "part_size": size}
    metadata |= {"fs": args.fs, "exams_sha256": content_hash}
    metadata["build"] = f"{store.key(json.dumps(metadata)):016x}"
    metadata["dataset"] = str(args.dataset.absolute())
    _require_same_build(args.output, metadata["build"])

    mine = {args.output / f"part-{metadata['build']}-{k:05}.h5": blocks[k] for k in range(len(blocks))[shard]}
    discard_drafts(args.output, {path.name for path in mine})
    require_writable(args.output)
    require_own(args.output / REJECTED, "a list of rejected exams", starting_with(b"id,reason"))
    todo = {path: block for path, block in mine.items() if not _is_finished(path, dataset)}
    jobs = ((path, {int(at): dataset[at] for at in block}) for path, block in todo.items())
    total, left = sum(map(len, mine.values())), sum(map(len, todo.values()))
    workers = min(useful_workers(left, args.workers), len(todo) or 1)
    with tqdm(total=total, initial=total - left, unit=" exams", mininterval=1) as progress:
        for count in in_order(partial(build_part, settings, metadata), jobs, workers):
            progress.update(count)
    _summarise(args.output)


def _is_finished(path: Path, dataset: Sequence[Entry]) -> bool:
    """Not if an exam that could not be read, as when its disk was away, can be read now."""
    if not path.exists():
        return False
    for position in store.read_metadata(path).get("unread", ()):
        with suppress(LynxError):
            dataset[position].read()
            return False
    return True


def build_part(settings: Settings, metadata: dict[str, Any], job: tuple[Path, dict[int, Entry]]) -> int:
    use_one_thread()
    path, entries = job
    records, rejected, unread, surprises = [], {}, [], 0
    for position, entry in entries.items():
        try:
            records += list(_records(entry, position, settings))
        except LynxError as error:
            rejected[entry.id] = str(error)
            if isinstance(error, UnreadableFile):
                unread.append(position)
        except Exception as error:  # one odd exam among millions must not stop every resumed build
            if isinstance(error, OSError | MemoryError) or (surprises := surprises + 1) > MOST_SURPRISES:
                raise
            rejected[entry.id] = f"Unexpected {type(error).__name__}; please report it."
    sources = sorted({entry.source for entry in entries.values()})
    summary = {
        "exams": len(entries) - len(rejected),
        "rejected": rejected,
        "unread": unread,
        "sources": sources,
    }
    store.write_part(path, records, metadata | summary)
    return len(entries)


def _records(entry: Entry, position: int, settings: Settings) -> Iterator[store.Record]:
    exam = entry.read().first_window()
    strip = prepare_strip(exam, settings.preprocessing)
    if reason := refusal(exam, strip):
        raise CannotScore(reason)
    if settings.delineate:
        strip = delineate(strip)
    lesson = Lesson.of(entry, strip)
    facts = {
        "exam": store.key(entry.id),
        "patient": store.key(entry.patient),
        "source": store.key(entry.source),
        "position": position,
        "fold": store.NO_FOLD if entry.fold is None else entry.fold,
    }
    nodes = find_nodes(strip, settings.preprocessing)
    if not len(nodes.units):
        raise CannotScore("No lead passes the paper's rules for beats.")
    yield store.Record(entry.id, facts | _truth(lesson), nodes)

    rng = np.random.default_rng(store.key(entry.id))
    for _ in range(settings.copies * copies_wanted(lesson.labels, entry.codes)):
        copy = altered_copy(lesson, rng)
        nodes = find_nodes(copy.strip, settings.preprocessing)
        if len(nodes.units):
            yield store.Record(entry.id, facts | _truth(copy) | {"augmented": True}, nodes)


def _truth(lesson: Lesson) -> dict[str, Any]:
    measured = np.array([lesson.strip.heart_rate_bpm, lesson.pr_ms, lesson.qrs_ms], float)
    labels = {"strict": lesson.strict, "harmonised": lesson.labels}
    return labels | {"measured": measured, "statements": lesson.statements}


def _parse_shard(text: str) -> slice:
    k, _, n = text.partition("/")
    if not (k.isdecimal() and n.isdecimal() and 1 <= int(k) <= int(n)):
        raise LynxError(f"--shard must be K/N with K from 1 to N, such as 2/8; got {text!r}.")
    return slice(int(k) - 1, None, int(n))


def _select(dataset: Sequence[Entry], folds: list[int] | None) -> tuple[np.ndarray, str]:
    """The chosen positions, and a hash by which a resumed build knows that its exams are unchanged."""
    chosen, digest = np.zeros(len(dataset), bool), hashlib.sha256()
    for position, entry in enumerate(dataset):
        if folds is None or entry.fold in folds:
            chosen[position] = True
            digest.update(
                f"{position} {entry.id} {entry.patient} {entry.fold}".encode() + entry.labels.tobytes()
            )
    if not chosen.any():
        raise LynxError("The data set has no exams" + (" in those folds." if folds else "."))
    return np.flatnonzero(chosen), digest.hexdigest()


def _require_same_build(folder: Path, build: str) -> None:
    if any(build not in path.name for path in folder.glob(store.PART_PATTERN)):
        raise LynxError(
            f"{folder} holds a store of other exams, labels or settings. Build into another folder; "
            "`lynx-train fit` takes several."
        )


def _summarise(folder: Path) -> None:
    parts = sorted(folder.glob(store.PART_PATTERN))
    metadata = [store.read_metadata(path) for path in parts]
    rejected = [row for part in metadata for row in part["rejected"].items()]
    with replacing(folder / REJECTED) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("id", "reason"), *(map(inert, row) for row in rejected)])
    exams, size_mb = sum(part["exams"] for part in metadata), sum(p.stat().st_size for p in parts) / 1e6
    if rejected and not exams:
        raise LynxError(f"Every exam was rejected; {folder / REJECTED} has the reasons.")
    print(f"{exams:,} exams in {size_mb:,.1f} MB; {len(rejected):,} rejected, listed in {folder / REJECTED}")
