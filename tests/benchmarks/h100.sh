#!/usr/bin/env bash
# Measures what docs/performance.md reports, on the attached GPU. The argument is the build folder,
# after `make all benchmarks`. The peers need PyTorch, Triton and tiletune's Python package.
set -euo pipefail

build=$(realpath "$1")
cd "$(dirname "$0")"
TILETUNE_DB=$(mktemp -d)
export TILETUNE_DB
trap 'rm -rf "$TILETUNE_DB"' EXIT

heading() { printf '\n### %s\n\n' "$1"; }

for suite in h100-{core,other,wide}.csv; do
    heading "$suite"
    python3 suite.py "$build/tiletune" "$suite"
done

heading "Epilogues and batches"
"$build/tiletune" tune h100-fused.csv

heading "The mma family"
"$build/tiletune" tune 4096x4096x4096 --set family=mma
./other_targets.sh "$build/tiletune" | "$build/tests/benchmarks/race_configs"

twelve=({1,16,64}x4096x4096 16x1280x8192 16x256x7168 {128,256,512}x6144x4096 192x2112x7168
    1024x1024x1024 4096x4096x4096 8192x8192x8192)

heading "Beside other tuners"
python3 consumers/peers.py "$build/tiletune" "${twelve[@]}"

heading "Efforts and repeatability"
python3 efforts.py "$build/tiletune" "${twelve[@]}"
