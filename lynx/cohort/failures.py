"""The search for groups of exams in which a label's errors are out of line with the others'."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import gammaln
from scipy.stats import hypergeom

from lynx.cohort.evaluation import Evaluation
from lynx.cohort.slices import MODEL, NONE, RARE, SITE, Column
from lynx.labels import Label
from lynx.support.jobs import pause

# The chance of reporting any group by luck, over all labels: 5%, shared between single slices and pairs.
ALPHA = {1: 0.04, 2: 0.01}
LEAST_PATIENTS = 5  # in a group, and outside it
LEAST_ODDS_RATIO = 2  # in a large cohort, a difference that nobody would act on is significant too
STILL_OUT_OF_LINE = 0.001  # the p value that a group needs without the exams of those found before it
MOST_CANDIDATES = 200  # of one label and kind, the strongest first
KINDS = {"missed": 1, "false_call": 0}  # and the reference of the exams in which each can happen
_SEVERAL = {
    "Reference label": "the reference has",
    "Statement": "the source states",
    "Alert": "the screen suspects",
    "Caution": "there is the caution",
}


class Slice(NamedTuple):
    column: Column
    value: str

    def __str__(self) -> str:
        if self.column.origin == SITE or self.column.name not in _SEVERAL:
            return f"{self.column.name} is {self.value}"
        name = self.column.name.lower()
        return f"there is no {name}" if self.value == NONE else f"{_SEVERAL[self.column.name]} “{self.value}”"


@dataclass(frozen=True, eq=False)
class FailureGroup:
    label: Label
    kind: str  # a key of KINDS
    slices: tuple[Slice, ...]  # one, or two that both hold
    error_rows: np.ndarray
    exams: int  # in the group, of those in which this error can happen
    other_errors: int
    other_exams: int
    p_corrected: float

    @property
    def sentence(self) -> str:
        errors, where = len(self.error_rows), " and ".join(map(str, self.slices))
        verb, kind = ("missed", "positive") if self.kind == "missed" else ("wrongly called", "negative")
        return (
            f"Where {where}, {self.label.in_sentence} is {verb} in {errors:,} of {self.exams:,} {kind} exams "
            f"({_share(errors / self.exams)}), against {self.other_errors:,} of {self.other_exams:,} "
            f"({_share(self.other_errors / self.other_exams)}) elsewhere."
        )

    def to_dict(self) -> dict[str, Any]:
        first, *second = ({"column": part.column.name, "value": part.value} for part in self.slices)
        counts = {
            name: getattr(self, name) for name in ("exams", "other_errors", "other_exams", "p_corrected")
        }
        about = {"label": self.label.key, **first, "and": next(iter(second), None), "kind": self.kind}
        return about | {"errors": len(self.error_rows), **counts, "sentence": self.sentence}


class Search(NamedTuple):
    groups: list[FailureGroup]  # the surest first
    tested: int


class _Tests(NamedTuple):
    """Of one label and kind: how many groups could be tested, and those that may be out of line."""

    tested: int
    candidates: list[tuple[float, tuple[int, ...]]]  # p value, and places among the slices


def search(evaluation: Evaluation, columns: Sequence[Column]) -> Search:
    """Fisher's exact test of every slice and pair of slices, with Bonferroni's correction."""
    # A flag is raised by the model's own scores, so errors gather there by design.
    columns = [column for column in columns if column.origin != MODEL]
    slices = [Slice(column, value) for column in columns for value in column.values]
    real = np.array([part.value != RARE for part in slices])
    slices = [part for part, kept in zip(slices, real, strict=True) if kept]
    members = sparse.hstack([column.members for column in columns], format="csc")[:, real].tocsr()
    names = np.unique([f"{part.column.origin} {part.column.name}" for part in slices], return_inverse=True)[1]
    order = np.random.default_rng(0).permutation(len(evaluation))
    searched = []
    for label in evaluation.labels.values():
        truth, _, calls = evaluation.of(label.key)
        for kind, reference in KINDS.items():
            pause()
            possible, wrong = (truth == reference) & ~np.isnan(calls), calls != truth
            # The test needs independent exams, so it takes one of each patient, at random.
            rows = order[possible[order]]
            rows = np.sort(rows[np.unique(evaluation.patients[rows], return_index=True)[1]])
            searched.append((label, kind, possible, wrong, rows, _test(members[rows], wrong[rows], names)))
    tested = {size: sum(tests[size].tested for *_, tests in searched) for size in ALPHA}
    groups = []
    for label, kind, possible, wrong, rows, tests in searched:
        found = [
            (corrected, tuple(slices[place] for place in places))
            for size, alpha in ALPHA.items()
            for p, places in tests[size].candidates
            if (corrected := p * tested[size] * sum(ALPHA.values()) / alpha) <= sum(ALPHA.values())
        ]
        for corrected, parts, inside in _distinct(found, wrong, rows):
            own, others = possible & inside, possible & ~inside
            elsewhere = int((others & wrong).sum()), int(others.sum())
            errors = np.flatnonzero(own & wrong)
            groups.append(FailureGroup(label, kind, parts, errors, int(own.sum()), *elsewhere, corrected))
    return Search(sorted(groups, key=lambda group: group.p_corrected), sum(tested.values()))


def method(tested: int) -> str:
    return (
        f"{tested:,} groups were tested: each value of each column, statement, measurement, alert and "
        "caution, and pairs of them. Luck alone would put any group on this list in at most 1 search of "
        "20. A small group can fail without being found, and a group that is found shows no cause."
    )


def _test(members: sparse.csr_array, wrong: np.ndarray, names: np.ndarray) -> dict[int, _Tests]:
    if wrong.all() or not wrong.any():
        return dict.fromkeys(ALPHA, _Tests(0, []))
    members = members.astype(np.int32)
    exams, errors = ((part.T @ part).toarray() for part in (members, members[wrong]))
    alone, alone_errors = exams.diagonal(), errors.diagonal()
    (single,) = np.nonzero(_divides(alone, len(wrong)))
    whole = int(wrong.sum()), len(wrong)
    p_single = _p(alone_errors[single], alone[single], *whole, ALPHA[1] / max(len(single), 1))

    # A pair must stand out within each of its two slices, or any column beside a faulty device would.
    a, b = np.nonzero(_divides(exams, alone) & _divides(exams, alone[:, None]) & (names[:, None] < names))
    limit = ALPHA[2] / max(len(a), 1)
    within = [(alone_errors[a], alone[a]), (alone_errors[b], alone[b]), whole]
    p_pair = np.max([_p(errors[a, b], exams[a, b], *outer, limit) for outer in within], axis=0)
    return {1: _strongest(p_single, single), 2: _strongest(p_pair, a, b)}


def _divides(inside: np.ndarray, whole: np.ndarray | int) -> np.ndarray:
    return (inside >= LEAST_PATIENTS) & (whole - inside >= LEAST_PATIENTS)


def _strongest(p: np.ndarray, *places: np.ndarray) -> _Tests:
    best = [k for k in np.argsort(p, kind="stable")[:MOST_CANDIDATES] if p[k] < 1]
    return _Tests(len(p), [(float(p[k]), tuple(int(place[k]) for place in places)) for k in best])


def _p(errors: Any, exams: Any, all_errors: Any, all_exams: Any, limit: float) -> np.ndarray:
    """The chance of so many of all errors in a group; 1 where it is over `limit` or the excess is small."""
    k, n, total, size = (
        np.atleast_1d(x).astype(float) for x in np.broadcast_arrays(errors, exams, all_errors, all_exams)
    )
    excess = (k * (size - n - total + k) >= LEAST_ODDS_RATIO * (n - k) * (total - k)) & (k * size > n * total)
    # The tail is slow to compute, and at least as likely as its first term.
    likely = _log_choose(total, k) + _log_choose(size - total, n - k) - _log_choose(size, n) > np.log(limit)
    p, wanted = np.ones(len(k)), excess & ~likely
    p[wanted] = hypergeom.sf(k[wanted] - 1, size[wanted], total[wanted], n[wanted])
    return p


def _log_choose(n: np.ndarray, k: np.ndarray) -> np.ndarray:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)


def _distinct(
    found: list[tuple[float, tuple[Slice, ...]]], wrong: np.ndarray, rows: np.ndarray
) -> Iterator[tuple[float, tuple[Slice, ...], np.ndarray]]:
    """Without the groups that only repeat an earlier one, as the ward that has the faulty device does."""
    kept: list[tuple[tuple[Slice, ...], np.ndarray]] = []
    # A site's own columns go first, so that the noise that a device makes cannot explain the device away.
    for p, parts in sorted(
        found, key=lambda x: (len(x[1]), max(part.column.origin for part in x[1]) > 0, x[0])
    ):
        inside = np.all([_mask(part, len(wrong)) for part in parts], axis=0)
        earlier = [mask for others, mask in kept if not set(others) < set(parts)]
        rest = rows[~np.any(earlier, axis=0)[rows]] if earlier else rows
        own = rest[inside[rest]]
        if _p(wrong[own].sum(), len(own), wrong[rest].sum(), len(rest), 1)[0] <= (
            STILL_OUT_OF_LINE if earlier else 1
        ):
            kept.append((parts, inside))
            yield p, parts, inside


def _mask(part: Slice, exams: int) -> np.ndarray:
    mask = np.zeros(exams, bool)
    mask[part.column.rows(part.value)] = True
    return mask


def _share(share: float) -> str:
    return (
        f"{share:.0%}" if share in (0, 1) or 0.1 <= share < 0.995 else f"{min(max(share, 0.001), 0.999):.1%}"
    )
