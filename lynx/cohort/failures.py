"""The search for groups of exams in which a label's errors are out of line with the others'."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import gammaln
from scipy.stats import hypergeom

from lynx.cohort.evaluation import Evaluation
from lynx.cohort.slices import MODEL, NONE, RARE, SITE, Column
from lynx.labels import Label
from lynx.support.jobs import pause

ALPHA = 0.05  # the chance of reporting any group by luck, over all labels
# Each family's part of it. A site's own columns are few, and what it can most readily act on.
WEIGHTS = {"site": 2, "site, pooled": 2, "other": 1, "pair": 1}
LEAST_PATIENTS = 5  # in a group, and outside it
LEAST_ODDS_RATIO = 2  # in a large cohort, a difference that nobody would act on is significant too
STILL_OUT_OF_LINE = 0.001  # the p value that a group needs without the exams of those found before it
MOST_CANDIDATES = 200  # of one question and family, the strongest first
MISSED, FALSE_CALL, EITHER, REFUSED = "missed", "false_call", "either", "refused"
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
    label: Label  # the one most affected, if `all_labels`
    all_labels: bool
    kind: str  # MISSED, FALSE_CALL, EITHER or REFUSED
    slices: tuple[Slice, ...]  # one, or two that both hold
    error_rows: np.ndarray
    exams: int  # in the group, of those in which this error can happen
    other_errors: int
    other_exams: int
    p_corrected: float

    @property
    def sentence(self) -> str:
        errors, name = len(self.error_rows), self.label.in_sentence
        subject = f"some label (most often {name})" if self.all_labels else name
        what, exams = {
            MISSED: (f"{subject} is missed in", "positive exams"),
            FALSE_CALL: (f"{subject} is wrongly called in", "exams" if self.all_labels else "negative exams"),
            EITHER: (f"{subject} is missed or wrongly called in", "exams"),
            REFUSED: ("there is no score for", "exams"),
        }[self.kind]
        return (
            f"Where {' and '.join(map(str, self.slices))}, {what} {errors:,} of {self.exams:,} {exams} "
            f"({_share(errors / self.exams)}), against {self.other_errors:,} of {self.other_exams:,} "
            f"({_share(self.other_errors / self.other_exams)}) elsewhere."
        )

    def to_dict(self) -> dict[str, Any]:
        first, *second = ({"column": part.column.name, "value": part.value} for part in self.slices)
        names = ("kind", "all_labels", "exams", "other_errors", "other_exams", "p_corrected", "sentence")
        about = {
            "label": None if self.kind == REFUSED else self.label.key,
            **first,
            "and": next(iter(second), None),
        }
        return about | {"errors": len(self.error_rows)} | {name: getattr(self, name) for name in names}


class Search(NamedTuple):
    groups: list[FailureGroup]  # the surest first
    tested: int


class _Question(NamedTuple):
    """Is this kind of error, of one label or of any, commoner in some group?"""

    kind: str
    labels: list[Label]
    errors: np.ndarray  # (exams, labels)
    possible: np.ndarray  # the exams in which it can happen
    rows: np.ndarray  # one of those for each patient, at random: the test needs independent exams

    @property
    def wrong(self) -> np.ndarray:
        return self.errors.max(axis=1)

    @property
    def pooled(self) -> bool:
        return len(self.labels) > 1 or self.kind in (EITHER, REFUSED)


class _Tests(NamedTuple):
    """Of one question and family: how many groups could be tested, and those that may be out of line."""

    tested: int
    shares: int  # into which they divide their family's allowance
    candidates: list[tuple[float, tuple[Slice, ...]]]  # with their p values


def search(evaluation: Evaluation, columns: Sequence[Column]) -> Search:
    """Fisher's exact test of every slice and pair of slices, with Bonferroni's correction."""
    # A flag is raised by the model's own scores, so errors gather there by design.
    columns = [column for column in columns if column.origin != MODEL]
    slices = [Slice(column, value) for column in columns for value in column.values]
    members = sparse.hstack([column.members for column in columns], format="csc").tocsr()
    asked = [(question, _test(question, members, slices)) for question in _questions(evaluation)]
    shares = {
        family: sum(tests[family].shares for _, tests in asked if family in tests) for family in WEIGHTS
    }
    in_all = sum(weight for family, weight in WEIGHTS.items() if shares[family])
    groups: list[FailureGroup] = []
    for question, tests in asked:
        found = [
            (corrected, parts)
            for family, own in tests.items()
            for p, parts in own.candidates
            if (corrected := p * shares[family] * in_all / WEIGHTS[family]) <= ALPHA
        ]
        for p, parts, inside in _distinct(found, question.wrong, question.rows):
            same = [group for group in groups if group.slices == parts]
            if same and question.kind == EITHER:
                continue
            said = [group.label for group in same if group.kind == question.kind]
            # One about all labels is news only if those that were not named yet are out of line too.
            others = question.errors[:, [label not in said for label in question.labels]].sum(axis=1) > 0
            if not (question.pooled and said) or _out_of_line(inside, others, question.rows):
                groups.append(_group(question, p, parts, inside))
    tested = sum(own.tested for _, tests in asked for own in tests.values())
    return Search(sorted(groups, key=lambda group: group.p_corrected), tested)


def _questions(evaluation: Evaluation) -> Iterator[_Question]:
    """Each label alone, then all together: a faulty cart may harm several, and none of them clearly."""
    labels, order = list(evaluation.labels.values()), np.random.default_rng(0).permutation(len(evaluation))
    truth, calls = evaluation.reference, evaluation.calls

    def ask(kind: str, chosen: slice, errors: np.ndarray, possible: np.ndarray) -> _Question:
        pause()
        exams = possible[:, chosen].max(axis=1)
        rows = order[exams[order]]
        rows = np.sort(rows[np.unique(evaluation.patients[rows], return_index=True)[1]])
        return _Question(kind, labels[chosen], errors[:, chosen], exams, rows.astype(np.int32))

    for kind, reference in ((MISSED, 1), (FALSE_CALL, 0)):
        possible = (truth == reference) & ~np.isnan(calls)
        errors = possible & (calls != truth)
        yield from (ask(kind, slice(k, k + 1), errors, possible) for k in range(len(labels)))
        if len(labels) > 1:
            yield ask(kind, slice(None), errors, possible)
    yield ask(EITHER, slice(None), truth == 1 - calls, ~np.isnan(truth + calls))
    yield ask(REFUSED, slice(1), ~evaluation.scored[:, None], np.ones((len(evaluation), 1), bool))


def _group(question: _Question, p: float, parts: tuple[Slice, ...], inside: np.ndarray) -> FailureGroup:
    wrong, own, others = question.wrong, question.possible & inside, question.possible & ~inside
    return FailureGroup(
        question.labels[question.errors[own].sum(axis=0).argmax()],
        question.pooled,
        question.kind,
        parts,
        error_rows=np.flatnonzero(own & wrong),
        exams=int(own.sum()),
        other_errors=int((others & wrong).sum()),
        other_exams=int(others.sum()),
        p_corrected=p,
    )


def method(tested: int) -> str:
    return (
        f"{tested:,} groups were tested: each value of each column, statement, measurement, alert and "
        "caution, and pairs of them. Luck alone would put any group on this list in at most 1 search of "
        "20. A small group can fail without being found, and a group that is found shows no cause."
    )


def _test(question: _Question, members: sparse.csr_array, slices: list[Slice]) -> dict[str, _Tests]:
    wrong = question.wrong[question.rows]
    if wrong.all() or not wrong.any():
        return {}
    whole = int(wrong.sum()), len(wrong)
    real = np.array([part.value != RARE for part in slices])
    own = np.array([part.column.origin == SITE for part in slices])
    names = np.unique([f"{part.column.origin} {part.column.name}" for part in slices], return_inverse=True)[1]
    exams, errors = _together(members, question.rows), _together(members, question.rows[wrong])
    alone, alone_errors = exams.diagonal(), errors.diagonal()

    def strongest(p: np.ndarray, *places: np.ndarray) -> _Tests:
        best = [k for k in np.argsort(p, kind="stable")[:MOST_CANDIDATES] if p[k] < 1]
        return _Tests(
            len(p), len(p), [(float(p[k]), tuple(slices[place[k]] for place in places)) for k in best]
        )

    def singly(family: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        (at,) = np.nonzero(family & real & _divides(alone, len(wrong)))
        return _p(alone_errors[at], alone[at], *whole, ALPHA), at

    def by_column() -> _Tests:
        """Each column gets an equal share, or three carts would pay for forty months."""
        p, at = singly(own)
        return strongest(p * np.bincount(names[at])[names[at]], at)._replace(shares=len(set(names[at])))

    if question.pooled:  # measurements and diagnoses go with the labels, and so with their errors
        return {"site, pooled": by_column()}
    # A pair must stand out within each of its two slices, or any column beside a faulty device would.
    pairs = (names[:, None] < names) & real & real[:, None]
    a, b = np.nonzero(pairs & _divides(exams, alone) & _divides(exams, alone[:, None]))
    within = [(alone_errors[a], alone[a]), (alone_errors[b], alone[b]), whole]
    p = np.max([_p(errors[a, b], exams[a, b], *outer, ALPHA / max(len(a), 1)) for outer in within], axis=0)
    return {"site": by_column(), "other": strongest(*singly(~own)), "pair": strongest(p, a, b)}


def _together(members: sparse.csr_array, rows: np.ndarray) -> np.ndarray:
    """(slices, slices): how many of these exams are in both. In blocks, to save memory."""
    blocks = (members[part].astype(np.int32) for part in np.array_split(rows, len(rows) // 20_000 + 1))
    return reduce(add, (block.T @ block for block in blocks)).toarray()


def _divides(inside: np.ndarray, whole: np.ndarray | int) -> np.ndarray:
    return (inside >= LEAST_PATIENTS) & (whole - inside >= LEAST_PATIENTS)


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
        if not earlier or _out_of_line(inside, wrong, rows[~np.any(earlier, axis=0)[rows]]):
            kept.append((parts, inside))
            yield p, parts, inside


def _out_of_line(inside: np.ndarray, wrong: np.ndarray, rows: np.ndarray) -> bool:
    own = rows[inside[rows]]
    return (
        _p(wrong[own].sum(), len(own), wrong[rows].sum(), len(rows), STILL_OUT_OF_LINE)[0]
        <= STILL_OUT_OF_LINE
    )


def _mask(part: Slice, exams: int) -> np.ndarray:
    mask = np.zeros(exams, bool)
    mask[part.column.rows(part.value)] = True
    return mask


def _share(share: float) -> str:
    return (
        f"{share:.0%}" if share in (0, 1) or 0.1 <= share < 0.995 else f"{min(max(share, 0.001), 0.999):.1%}"
    )
