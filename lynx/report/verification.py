"""Whether a report's files are as they were issued: a PDF, a JSON, both, or a ZIP of them."""

from __future__ import annotations

import hashlib
import json
import zlib
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from lynx.errors import LynxError
from lynx.report import embedded, record
from lynx.report.checks import (
    Check,
    GivenExam,
    GivenModel,
    Verification,
    check_content,
    first_few,
    hash_holds,
)
from lynx.report.contents import Json
from lynx.report.files import INDEX, SESSION_FORMAT, SESSION_VERSION
from lynx.support.versions import require_readable

MAX_FILE_BYTES = 100_000_000
VERSIONS = {record.FORMAT: record.FORMAT_VERSION, SESSION_FORMAT: SESSION_VERSION}
CHANGED = Check("PDF", False, "It was changed, or saved again by another program.", "altered_pdf")
UNCHANGED = Check("PDF", True, "It matches its hash.")


def verify(
    path: str | Path, exam: GivenExam = None, model: GivenModel = None, second_model: GivenModel = None
) -> Verification:
    """Check a PDF or a JSON, and the other of the two if it lies beside it.

    A report holds its own signal. With `exam`, that signal must also be this exam's, at the report's window.
    The shipped models are found by their hashes; any other must be given.
    """
    path, models = Path(path), (model, second_model)
    if path.suffix.lower() != ".pdf":
        content, beside = _parse(_read_file(path), path.name), path.with_suffix(".pdf")
        return _verify_json(content, _read_file(beside) if beside.is_file() else None, exam, models)
    pdf, beside = _read_file(path), path.with_suffix(".json")
    if embedded.seal_holds(pdf) is not None or embedded.open_pdf(pdf).json:
        return _verify_pdf(pdf, _report_in(beside), exam, models)
    if not beside.is_file():
        raise LynxError(f"{path.name} holds no report's JSON, and there is no {beside.name} beside it.")
    return _verify_json(_parse(_read_file(beside), beside.name), pdf, exam, models)


def verify_all(
    path: str | Path, exam: GivenExam = None, model: GivenModel = None, second_model: GivenModel = None
) -> dict[str, Verification]:
    """Like `verify`, by file name. It also takes the ZIP of a report or of a session."""
    path = Path(path)
    if path.suffix.lower() != ".zip":
        return {path.name: verify(path, exam, model, second_model)}
    try:
        with ZipFile(path) as archive:
            return _verify_archive(archive, exam, (model, second_model))
    except (OSError, BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise LynxError(f"{path.name} cannot be read as a ZIP file.") from error


def _verify_pdf(
    pdf: bytes, beside: Json | None, exam: GivenExam, models: Sequence[GivenModel]
) -> Verification:
    """A PDF that holds its own JSON."""
    opened = embedded.open_pdf(pdf)
    if not (embedded.seal_holds(pdf) and opened.json):
        return Verification((CHANGED,))
    content = _parse(opened.json, "The PDF's JSON")
    checks = [UNCHANGED, *check_content(content, opened.front, exam, models)]
    if beside is not None and all(check.fault != "altered_pdf" for check in checks):
        checks.append(_check_copy(beside, content, pdf))
    return Verification(tuple(checks))


def _check_copy(copy: Json, inside: Json, pdf: bytes) -> Check:
    same, belongs = copy.get("content_sha256") == inside.get("content_sha256"), _belongs(copy, pdf)
    if hash_holds(copy) and same and (belongs or "pdf_sha256" not in copy):
        return Check("Copy", True, "The JSON file is the one inside the PDF.")
    if hash_holds(copy) and not (same or belongs):
        return Check("Copy", None, "The JSON file beside it is another report; check that one by itself.")
    return Check("Copy", False, "The JSON file is not the one inside the PDF.", "altered_json")


def _verify_json(
    content: Json, pdf: bytes | None, exam: GivenExam, models: Sequence[GivenModel]
) -> Verification:
    text, of_pdf = None, Check("PDF", None, "There is no PDF of the same name beside the JSON.")
    if pdf is not None:
        opened, of_pdf = embedded.open_pdf(pdf), CHANGED
        if embedded.seal_holds(pdf) and opened.json:
            inside = _parse(opened.json, "The PDF's JSON")
            if _check_copy(content, inside, pdf).passed is not None:
                return _verify_pdf(pdf, content, exam, models)
            same_exam = _signal(inside) == _signal(content)
            of_pdf = (
                Check("PDF", None, "The PDF beside it was issued at another time; check that one by itself.")
                if same_exam
                else Check("PDF", False, "The PDF beside it is about another exam.", "altered_pdf")
            )
        elif content.get("format_version") == 1 and _belongs(content, pdf):
            text, of_pdf = opened.front, UNCHANGED
    return Verification((of_pdf, *check_content(content, text, exam, models)))


def _belongs(content: Json, pdf: bytes) -> bool:
    return content.get("pdf_sha256") == hashlib.sha256(pdf).hexdigest()


def _signal(content: Json) -> object:
    return exam.get("sha256") if isinstance(exam := content.get("exam"), dict) else None


def _verify_archive(
    archive: ZipFile, exam: GivenExam, models: Sequence[GivenModel]
) -> dict[str, Verification]:
    def read(name: str) -> bytes:
        with archive.open(name) as file:
            return _read(file, name)

    names = dict.fromkeys(name for name in archive.namelist() if not name.endswith("/"))
    found = {}
    if INDEX in names and (index := _parse(read(INDEX), INDEX, tuple(VERSIONS)))["format"] == SESSION_FORMAT:
        held = {name: hashlib.sha256(read(name)).hexdigest() for name in names if name != INDEX}
        found[INDEX] = Verification((_check_index(index.get("sha256"), held),))
    for name in (name for name in names if name.endswith(".pdf")):
        pdf, json_name = read(name), str(PurePosixPath(name).with_suffix(".json"))
        if json_name in names:
            found[json_name] = _verify_json(_parse(read(json_name), json_name), pdf, exam, models)
        elif embedded.seal_holds(pdf) is not None:
            found[name] = _verify_pdf(pdf, None, exam, models)
    if not found:
        raise LynxError("The ZIP file holds no report.")
    return found


def _check_index(listed: Any, held: dict[str, str]) -> Check:
    listed = listed if isinstance(listed, dict) else {}
    if changed := sorted(name for name in listed.keys() | held.keys() if listed.get(name) != held.get(name)):
        return Check(
            "Index", False, f"Changed, added or removed: {first_few(changed, ', ')}.", "altered_file"
        )
    return Check("Index", True, f"All {len(held)} files match their hashes.")


def _report_in(path: Path) -> Json | None:
    try:
        return _parse(_read_file(path), path.name)
    except LynxError:
        return None


def _read_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return _read(file, path.name)
    except OSError as error:
        raise LynxError(f"Cannot read {path}: {error.strerror}.") from error


def _read(file: IO[bytes], name: str) -> bytes:
    data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise LynxError(f"{name} is over {MAX_FILE_BYTES // 10**6} MB, which is more than a report can be.")
    return data


def _parse(data: bytes, name: str, formats: tuple[str, ...] = (record.FORMAT,)) -> Json:
    def unique(pairs: list[tuple[str, Any]]) -> Json:
        # Parsers differ on which of two equal keys wins, so a second one could hide an edit from the hash.
        if len(dict(pairs)) < len(pairs):
            raise ValueError("repeated key")
        return dict(pairs)

    try:
        content = json.loads(data, object_pairs_hook=unique)
    except (ValueError, RecursionError) as error:
        raise LynxError(f"{name} is not a LYNX-ECG report, or it is damaged.") from error
    if not isinstance(content, dict) or content.get("format") not in formats:
        raise LynxError(f"{name} is not a LYNX-ECG report.")
    require_readable(name, content.get("format_version"), VERSIONS[content["format"]])
    return content
