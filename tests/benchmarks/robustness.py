"""How often a model's calls survive harmless changes of the signal, and its calibration with few leads.

python -m tests.benchmarks.robustness DATASET [--folds 10] [--exams 600] [--model CHECKPOINT]
"""

import argparse
from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy.signal import resample_poly

import lynx
from lynx import stats
from lynx.datasets import harmonise, open_dataset

FEW_LEADS = [lynx.LEADS, lynx.LEADS[:6], ("I", "II", "V1"), ("II",), ("V1",)]


def altered(exam, rng):
    def plus_wave(hz, mv):
        # Mains hum cannot be written at 100 Hz, so such an exam is first raised to 500.
        signal = resample_poly(exam.signal, 500, int(exam.fs), axis=1, padtype="line")
        phase = hz * np.arange(signal.shape[1]) / 500 + rng.random((12, 1))
        return replace(exam, signal=signal + mv * np.sin(2 * np.pi * phase), fs=500)

    first = rng.integers(int((exam.duration_s - 7) * exam.fs) + 1)
    return {
        "doubled gain": replace(exam, signal=2 * exam.signal),
        "0.2 mV of 50 Hz hum": plus_wave(50, 0.2),
        "0.2 mV of 60 Hz hum": plus_wave(60, 0.2),
        "0.5 mV of 0.3 Hz wander": plus_wave(0.3, 0.5),
        "7-second crop": replace(exam, signal=exam.signal[:, first : first + int(7 * exam.fs)]),
        "file without chest leads": replace(exam, signal=np.r_[exam.signal[:6], np.nan * exam.signal[6:]]),
    }


def calls(exam, model):
    case = lynx.analyze(exam, model)
    return case.refusal or case.score().over_threshold


def main(args):
    rng, same = np.random.default_rng(0), defaultdict(list)
    low_rate = open_dataset(args.dataset, fs=100)
    for entry, twin in zip(open_dataset(args.dataset), low_rate, strict=True):
        if entry.path != twin.path:  # whatever its fold: few exams come at both rates
            same["100 and 500 Hz"].append(calls(entry.read(), args.model) == calls(twin.read(), args.model))

    entries = [entry for entry in low_rate if not args.folds or entry.fold in args.folds]
    labels, probabilities = [], defaultdict(list)
    for rank, index in enumerate(rng.permutation(len(entries))):
        case = lynx.analyze(entries[index].read(), args.model)
        if case.refusal or not case.strip.usable.all():
            continue
        labels.append(harmonise(entries[index], case.measurements))
        for leads in FEW_LEADS:
            probabilities[leads].append(list(case.score(lynx.Probe(leads=leads)).probabilities.values()))
        for name, exam in altered(case.exam, rng).items() if rank < args.exams else ():
            same[name].append(calls(exam, args.model) == case.score().over_threshold)

    for name, agreed in same.items():
        print(f"{name}: the same calls in {np.mean(agreed):.1%} of {len(agreed)}")
    for leads, scores in probabilities.items():
        macro = stats.summarise(np.array(labels), np.array(scores), count=0)[stats.MACRO]
        print(*leads, f": macro ECE {macro['ece'].value:.4f}, F1 {macro['f1'].value:.3f} on {len(labels)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset")
    parser.add_argument("--folds", type=int, nargs="+")
    parser.add_argument("--exams", type=int, default=600, help="how many are altered")
    parser.add_argument("--model")
    main(parser.parse_args())
