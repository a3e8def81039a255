#!/usr/bin/env bash
# Writes input for race_configs: what the cost model would choose for other NVIDIA targets, to be
# timed on the attached GPU. The argument is the tiletune program.
set -euo pipefail

race() {
    local dtype=$1 target
    shift
    echo "@ 4096x4096x4096 $dtype nt final"
    for target in "$@"; do
        "$program" emit 4096x4096x4096 --dtype "$dtype" --target "$target" 2>&1 >/dev/null |
            sed -n 's/^config: //p'
    done
}

program=$1
race f16 sm_75 sm_80 sm_86 sm_100 sm_120
race s8 sm_75 sm_80 sm_86
race tf32 sm_80 sm_86
race e4m3 sm_89
