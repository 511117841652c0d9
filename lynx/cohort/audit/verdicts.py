"""The results of a cohort audit as arrays, and the estimates drawn from them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lynx import stats
from lynx.audit.regions import DEFINITIONS
from lynx.cohort.audit.record import Cell
from lynx.datasets import Entry
from lynx.labels import Labels
from lynx.probes.probe import REGIONS, Probe

LABEL_FREE = "label-free"
RATES_BPM = range(40, 131, 10)
WINDOWS_BPM = {"SB": (35, 40, 45, 48, 50, 52, 55, 60), "ST": (90, 95, 98, 100, 102, 105, 110)}
RESAMPLES = 2000
Key = Probe | tuple[str, ...]  # a probe's logits less the threshold's, or a named result


def expected_regions(labels: Labels) -> dict[str, str]:
    """Of the conduction labels."""
    return {key: label.expected_region for key, label in labels.items() if label.expected_region}


def negative(label: str) -> str:
    return f"not {label}"


@dataclass(frozen=True, eq=False)
class Verdicts:
    """Methods give (exams, networks): 1 or 0 for a yes or no, and NaN where it does not count.

    Network 0 is the ensemble, and the others are its seeds.
    """

    patients: np.ndarray
    labels: Labels
    truth: np.ndarray  # (exams, labels)
    cohorts: Sequence[set[str]]
    results: dict[Key, np.ndarray]  # (exams, 1 + seeds, labels)
    networks: tuple[int, ...] = (0,)

    @classmethod
    def collect(
        cls,
        labels: Labels,
        entries: Sequence[Entry],
        cohorts: Sequence[set[str]],
        found: Sequence[dict[Key, np.ndarray]],
    ) -> Verdicts:
        absent = np.full_like(found[0][Probe()], np.nan)
        results = {key: np.array([exam.get(key, absent) for exam in found]) for key in set().union(*found)}
        patients = np.unique([entry.patient for entry in entries], return_inverse=True)[1]
        return cls(patients, labels, np.array([entry.labels for entry in entries]), cohorts, results)

    @property
    def expected_regions(self) -> dict[str, str]:
        return expected_regions(self.labels)

    def views(self, each_seed: bool = False) -> dict[str, Verdicts]:
        seeds = range(1, self.results[Probe()].shape[1])
        networks: dict[str, tuple[int, ...]] = {"Ensemble": (0,)}
        if len(seeds) > 1:
            networks["Seeds pooled"] = tuple(seeds)
            networks |= {f"Seed {seed}": (seed,) for seed in seeds if each_seed}
        return {name: replace(self, networks=chosen) for name, chosen in networks.items()}

    def values(self, key: Key, label: str, cohort: str | None = None) -> np.ndarray:
        """One label's result in a cohort: by default, the exams that have the label."""
        member = np.array([(cohort or label) in names for names in self.cohorts])
        if key not in self.results:
            return np.full((len(member), len(self.networks)), np.nan)
        return only(member[:, None], self.results[key][:, self.networks, self.labels.index(label)])

    def called(self, probe: Probe, label: str, cohort: str | None = None) -> np.ndarray:
        return np.heaviside(self.values(probe, label, cohort), 1)

    def correct(self, label: str) -> np.ndarray:
        return self.values(Probe(), label) >= 0

    def kept(self, probe: Probe, label: str) -> np.ndarray:
        """Among the correct calls."""
        return only(self.correct(label), self.called(probe, label))

    def leader(self, label: str, definition: tuple[str, str] = DEFINITIONS[0]) -> np.ndarray:
        """An index into REGIONS, or -1 where no region adds to the logit."""
        values = np.array([self.values(("shapley", *definition, region), label) for region in REGIONS])
        return only(~np.isnan(values[0]), np.where(values.max(0) > 0, values.argmax(0), -1))

    def leads(self, region: str, label: str, definition: tuple[str, str] = DEFINITIONS[0]) -> np.ndarray:
        """Among the correct calls."""
        leader = self.leader(label, definition)
        return only(self.correct(label) & ~np.isnan(leader), leader == REGIONS.index(region))

    def as_expected(self, label: str, definition: tuple[str, str] = DEFINITIONS[0]) -> np.ndarray:
        return self.leads(self.expected_regions[label], label, definition)

    def share(self, *answers: np.ndarray) -> Cell:
        """Of yes among the verdicts that count, over one label or several."""
        pooled = np.hstack(answers)
        hits, counted = np.nansum(pooled, 1), np.isfinite(pooled).sum(1)
        k, n, used = int(hits.sum()), int(counted.sum()), counted > 0
        if not n:
            return Cell(text="none to count")
        low, high = self._interval(used, lambda weights: (weights @ hits[used]) / (weights @ counted[used]))
        if np.isnan(low):  # the seeds of one patient are no independent trials
            patients = len(np.unique(self.patients[used]))
            _, low, high = stats.proportion(round(patients * k / n), patients)
        text = f"{100 * k / n:.1f}% [{100 * low:.0f}, {100 * high:.0f}] {k}/{n}"
        return Cell(text=text, value=k / n, low=low, high=high, hits=k, verdicts=n)

    def median(self, values: np.ndarray, style: str = "+.2f") -> Cell:
        used = np.isfinite(values).any(1)
        if not used.any():
            return Cell(text="none to count")
        exam = np.nonzero(np.isfinite(values[used]))[0]
        flat = values[np.isfinite(values)]

        def medians(weights: np.ndarray) -> np.ndarray:
            return np.array([np.median(flat.repeat(draw[exam].astype(int))) for draw in weights])

        return _cell(float(np.median(flat)), *self._interval(used, medians), len(flat), style)

    def crossing(self, label: str, cohort: str, mode: str) -> Cell:
        """The imposed rate at which half the verdicts are calls, among exams feasible at every rate tried."""
        window = WINDOWS_BPM[label]
        logits = np.stack(
            [self.values(Probe(heart_rate=r, rate_mode=mode), label, cohort) for r in window], -1
        )
        used = np.isfinite(logits).all((1, 2))
        exams = sum(cohort in names for names in self.cohorts)
        if not used.any():
            return Cell(text="infeasible" if exams else "none to count")
        # Calls flip abruptly but logits are smooth, so it is the logits that are interpolated between rates.
        fine = np.arange(10 * window[0], 10 * window[-1] + 1)[:: -1 if label == "SB" else 1] / 10
        blend = np.array([np.interp(fine, window, one) for one in np.eye(len(window))])
        called = (logits[used] @ blend >= 0).mean(1)

        def crossings(weights: np.ndarray) -> np.ndarray:
            most = weights @ called >= weights.sum(1, keepdims=True) / 2
            return np.where(most.any(1) & ~most[:, 0], fine[most.argmax(1)], np.nan)

        value = float(crossings(np.ones((1, used.sum())))[0])
        if np.isnan(value):
            return Cell(text=f"not between {window[0]} and {window[-1]}")
        cell = _cell(value, *self._interval(used, crossings), logits[used, :, 0].size, ".1f")
        return cell.model_copy(update={"text": f"{cell.text} in {used.sum()} of {exams} exams"})

    def _interval(
        self, used: np.ndarray, statistic: Callable[[np.ndarray], np.ndarray]
    ) -> tuple[float, float]:
        blocks = stats.resamples(int(used.sum()), RESAMPLES, groups=self.patients[used])
        return stats.interval(np.concatenate([statistic(block) for block in blocks]))


def only(counts: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.where(counts, values, np.nan)


def _cell(value: float, low: float, high: float, verdicts: int, style: str) -> Cell:
    if np.isnan(low):
        return Cell(text=f"{value:{style}}", value=value, verdicts=verdicts)
    text = f"{value:{style}} [{low:{style}}, {high:{style}}]"
    return Cell(text=text, value=value, low=low, high=high, verdicts=verdicts)
