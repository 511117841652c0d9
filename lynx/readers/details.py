"""Settle a recording's rate, unit and lead order from the file and the user, or ask for them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from lynx.errors import LynxError, UnreadableFile
from lynx.exam import FS_RANGE_HZ
from lynx.readers.leads import ORDERS, are_column_numbers, arrange, lead_named, limb_misfit
from lynx.readers.recording import Recording
from lynx.readers.units import millivolts
from lynx.text import listing

PREVIEW_SAMPLES = 5000
ORDER_FITS = 0.2  # limb_misfit: rounding and lead-by-lead filters stay under it, swapped leads do not
SKIP = "-"

_WORDS = {"fs": "sampling rate", "unit": "unit", "leads": "lead order"}
_PYTHON_OPTIONS = {
    "fs": "fs= (in Hz)",
    "unit": 'unit= ("mV", "uV")',
    "leads": 'leads= ("standard", or a list)',
}


class MissingDetails(UnreadableFile):
    """The file does not state its rate, unit or lead order, and the caller gave none.

    `missing` holds the names of the options to give, and `preview` the first (channels, samples) as
    stored. `fs` is the rate if it is known.
    """

    def __init__(self, missing: tuple[str, ...], preview: np.ndarray, fs: float | None) -> None:
        self.missing, self.preview, self.fs = missing, preview, fs
        super().__init__(self.asking_for(_PYTHON_OPTIONS))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.missing, self.preview, self.fs)

    @property
    def problem(self) -> str:
        return f"The file does not state its {listing([_WORDS[name] for name in self.missing], 'or')}"

    def asking_for(self, options: dict[str, str]) -> str:
        """The message, with each option spelt as the caller's interface takes it."""
        return f"{self.problem}; give {listing([options[name] for name in self.missing])}."


class SeveralExams(UnreadableFile):
    """The file holds more than one exam, and the caller chose none."""

    def __init__(self, count: int, first: str) -> None:
        self.count, self.first = count, first
        super().__init__(self.asking_for("record="))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.count, self.first)

    def asking_for(self, option: str) -> str:
        return f'The file holds {self.count:,} exams; choose one, such as {option}"{self.first}".'


@dataclass(frozen=True)
class Details:
    fs: float
    leads: list[str | None]  # by channel; None for a channel that is no standard lead
    mv_per_unit: np.ndarray  # (channels,)
    notes: tuple[str, ...]


def settle(
    recording: Recording, fs: float | None, unit: str | None, leads: str | Sequence[str] | None
) -> Details:
    """The file's own statements win, so that one set of options is safe for a mixed batch."""
    given_mv = parse_unit(unit) if unit is not None else None
    given_leads = _of_ecg_channels(parse_leads(leads), recording) if leads is not None else None
    if fs is not None and "fs" in recording.assumed:
        recording = replace(recording, fs=None)
    if unit is not None and "unit" in recording.assumed:
        recording = replace(recording, mv_per_unit=None)
    stated_leads = stated_order(recording.names)
    if stated_leads is None and given_leads and len(given_leads) != recording.channels:
        raise LynxError(
            f"The lead order names {len(given_leads)} channels but the file has {recording.channels}; "
            f'name each one, with "{SKIP}" for any to skip.'
        )
    rate = fs if recording.fs is None else recording.fs
    order = stated_leads or given_leads
    stated_mv = np.broadcast_to(np.array(recording.mv_per_unit, dtype=float), recording.channels)
    used_mv = stated_mv[[lead is not None for lead in order]] if order else stated_mv
    lacks_unit = bool(np.isnan(used_mv).any())

    unknown = {"fs": rate is None, "unit": lacks_unit and given_mv is None, "leads": order is None}
    if rate is None or order is None or unknown["unit"]:
        preview = np.array(recording.fetch(0, min(recording.samples, PREVIEW_SAMPLES)), dtype=float)
        raise MissingDetails(tuple(name for name in unknown if unknown[name]), preview, rate)
    check_rate(rate)

    given = {
        f"the rate ({rate:g} Hz)": recording.fs is None,
        f"the unit ({unit})": lacks_unit,
        "the lead order": stated_leads is None,
    }
    overruled = {
        "rate": fs is not None and fs != rate,
        "unit": given_mv is not None and not lacks_unit and not np.allclose(used_mv, given_mv),
        "lead order": given_leads is not None and given_leads != order,
    }
    notes = []
    if any(given.values()):
        notes.append(
            f"Given by the user, not by the file: {listing([text for text in given if given[text]])}."
        )
    if any(overruled.values()):
        names = listing([name for name in overruled if overruled[name]])
        notes.append(f"The file states its own {names}, so what was given is not used.")
    return Details(float(rate), order, np.nan_to_num(stated_mv, nan=given_mv or np.nan), tuple(notes))


def _of_ecg_channels(order: list[str | None], recording: Recording) -> list[str | None]:
    """An order may count the markers of a file too, and skip them."""
    left_out = recording.left_out
    if len(order) == recording.channels + len(left_out) and not any(order[place] for place in left_out):
        return [lead for place, lead in enumerate(order) if place not in left_out]
    return order


def check_rate(fs: float) -> None:
    low, high = FS_RANGE_HZ
    if not isinstance(fs, Real) or not low <= fs <= high:
        shown = f"{fs:g} Hz" if isinstance(fs, Real) else repr(fs)
        raise UnreadableFile(f"The sampling rate is {shown}, and an ECG needs {low} to {high:,} Hz.")


def parse_unit(unit: str) -> float:
    if (size := millivolts(str(unit))) is None:
        raise LynxError(f"The unit must be mV, uV, V or the size of one count, such as 4.88uV; got {unit!r}.")
    return size


def parse_leads(leads: str | Sequence[str]) -> list[str | None]:
    """An order's name, or one lead for each channel."""
    if isinstance(leads, str):
        leads = ORDERS.get(leads.strip().casefold()) or re.split(r"[,;\s]+", leads.strip(" ,;"))
    if not isinstance(leads, Collection):
        raise LynxError(f"The lead order must be text or a list of names, got {leads!r}.")
    order = [lead_named(str(name)) for name in leads]
    for name, lead in zip(leads, order, strict=True):
        if lead is None and name != SKIP:
            raise LynxError(
                f"{name!r} is no lead: give {listing(list(ORDERS), 'or')}, or a list such as I,II,V1 "
                f'with "{SKIP}" for a channel to skip.'
            )
    if not any(order):
        raise LynxError("The lead order names no lead.")
    _refuse_repeats(order, "The lead order")
    return order


def fitting_orders(values: np.ndarray, among: Iterable[str] = ORDERS) -> list[str]:
    """The named orders that have as many leads as `values` and that its limb leads do not contradict."""
    same_size = [name for name in among if len(ORDERS[name]) == len(values)]
    misfit = {name: limb_misfit(arrange(values, ORDERS[name])) or 0 for name in same_size}
    return sorted((name for name in same_size if misfit[name] < ORDER_FITS), key=misfit.__getitem__)


def stated_order(names: Sequence[str] | None) -> list[str | None] | None:
    """The lead of each named channel, or None if the names are not those of an ECG."""
    if names is None or are_column_numbers(names):
        return None
    order = [lead_named(name) for name in names]
    _refuse_repeats(order, "The file")
    # C1 to C6 are chest leads only beside limb leads; an EEG has electrodes of those names.
    telling = [lead for lead, name in zip(order, names, strict=True) if not re.fullmatch(r"[cC]\d", name)]
    return order if any(telling) else None


def _refuse_repeats(order: list[str | None], subject: str) -> None:
    for lead in order:
        if lead and order.count(lead) > 1:
            raise UnreadableFile(f"{subject} names lead {lead} more than once.")
