#!/usr/bin/env bash
# The paper's design comparisons at an equal budget, judged on PTB-XL fold 9. Run it again to resume.
#   tests/benchmarks/comparisons.sh PTBXL OUT [EXAMS]
set -euo pipefail
data=$1 out=$2 exams=${3:-15000} workers=${WORKERS:-1}
network="features=compact width=48 node_width=none beat_layers=3 weight_decay=0.02"  # that of lynx-ecg-1

compare() { # name, seed, build options, network settings
  local store="$out/store${3// /}" run="$out/$1"
  [ -e "$run/fold9/evaluation.json" ] && return
  python -m trainer build "$data" -o "$store" --folds 1 2 3 4 5 6 7 8 9 --no-delineate --workers "$workers" $3
  python -m trainer fit "$store" -o "$run" --seeds "$2" --bf16 --set epochs=1 batch_size=32 "exams_per_epoch=$exams" $network $4
  python -m trainer evaluate "$data" --folds 9 --model "$run/model.safetensors" -o "$run/fold9" --workers "$workers"
}

compare turning 0 "" ""
compare turning-seed1 1 "" ""
compare turning-seed2 2 "" ""
compare chain 0 "" "topology=chain"
compare no-attributes 0 "" "edge_attributes=false"
compare bidirectional 0 "" "bidirectional=true"
compare uniform 0 "--nodes uniform" ""
compare paper 0 "--preset paper" "features=paper evidence=false width=128 hidden=256"
compare all-points 0 "--nodes all" ""
python -m trainer compare --truth "$out/turning/fold9/truth_strict.csv" "$out"/*/fold9
