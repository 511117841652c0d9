"""How the shipped models fare under normal waves, and what auditing a waveform model costs.

python -m tests.benchmarks.any_model waves PTBXL [--fold 10]
python -m tests.benchmarks.any_model speed
"""

import argparse
import time
from collections import defaultdict
from statistics import median

import lynx
from lynx.audit.regions import DELETED
from lynx.datasets import open_dataset
from lynx.labels import KNOWN
from lynx.model.loading import load_model
from lynx.model.shipped import SHIPPED_MODELS
from lynx.probes.probe import REGIONS
from lynx.simulator import teaching_cases
from lynx.table import Table
from lynx.waves.tracing import Tracing

CONDUCTION = [key for key, label in KNOWN.items() if label.expected_region]
NORMAL_EXAMS = 200
WITHOUT = {region: DELETED.index((region,)) for region in REGIONS}  # states of the region game


def waves(dataset, fold):
    found, normal_exams = defaultdict(lambda: defaultdict(list)), 0
    for entry in (entry for entry in open_dataset(dataset) if entry.fold == fold):
        stated = [key for key in CONDUCTION if entry.labels[lynx.LABELS.index(key)] == 1]
        normal = entry.codes == {"NORM", "SR"} and (normal_exams := normal_exams + 1) <= NORMAL_EXAMS
        if not (stated or normal) or (tracing := Tracing(entry.read())).refusal:
            continue
        for name in SHIPPED_MODELS:
            case = lynx.Case(tracing, load_model(name))
            for method in ("normal", "delete"):
                column, before = f"{name}, {method}", case.score().over_threshold
                for key in (key for key in stated if key in before):
                    game, region = case.region_game(method=method), KNOWN[key].expected_region
                    found[f"{key}: {region} leads"][column].append(game.leading(key).ensemble == region)
                    kept = KNOWN[key].is_over(game.logits[:, WITHOUT[region], case.labels.index(key)].mean())
                    found[f"{key}: withdrawn without its {region}"][column].append(not kept)
                if normal and not before:
                    edited = (case.score(lynx.Probe(**{method: {region}})) for region in WITHOUT)
                    found["Normal exams: gain a call"][column].append(any(it.over_threshold for it in edited))
    columns = [f"{name}, {method}" for name in SHIPPED_MODELS for method in ("normal", "delete")]
    rows = [
        [row, *(f"{sum(hits[c])} of {len(hits[c])}" for c in columns)] for row, hits in sorted(found.items())
    ]
    print(Table(f"Right conduction calls and normal exams of fold {fold}", ["", *columns], rows))


def speed():
    resnet, batches = load_model("ribeiro-resnet"), []

    def predict(batch):
        batches.append(len(batch))
        return resnet.seed_logits(batch)[:, 0]

    model = lynx.WaveformModel(predict, **resnet.description.model_dump(exclude={"onnx"}))
    for key, exam in teaching_cases().items():
        if key in KNOWN:
            batches.clear()
            lynx.analyze(exam, model).finding(key)
            print(f"The finding for {key}: {sum(batches)} passes in {len(batches)} batches")

    def step_ms(model):
        case, times = lynx.analyze(teaching_cases()["RBBB"], model), []
        for bpm in range(45, 105):
            start = time.process_time()
            case.view(lynx.Probe(heart_rate=bpm))
            times.append(time.process_time() - start)
        return 1000 * median(times)

    # A model that costs nothing leaves what a step takes besides the pass.
    free = lynx.WaveformModel(lambda x: x[:, 0, :2], ["A", "B"], 100, 1000, median_detrend_s=2)
    ours, besides = step_ms(load_model()), step_ms(free)
    print(
        f"A slider step, in CPU ms: {ours:.1f} with the graph model, {step_ms(resnet):.1f} with the ResNet,"
    )
    print(f"and {besides:.1f} plus one pass with any other ({besides / ours:.2f} times the graph model's)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=("waves", "speed"))
    parser.add_argument("dataset", nargs="?")
    parser.add_argument("--fold", type=int, default=10)
    args = parser.parse_args()
    waves(args.dataset, args.fold) if args.what == "waves" else speed()
