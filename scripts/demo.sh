#!/usr/bin/env bash
# Tunes a few shapes, queries one and exports the table, all inside FOLDER. Without a GPU it
# uses the simulator.
#
#     demo.sh PROGRAM FOLDER
set -euo pipefail

program=$1 folder=$2
export TILETUNE_DB=$folder/db

show() {
    printf '\n$ tiletune %s\n' "$*"
    "$program" "$@"
}

mkdir -p "$folder"
echo "The demo's database is $TILETUNE_DB"
device=$("$program" devices | awk 'NR == 2 { print $1 }') # GPUs come before simulators
if [[ $device == sim:* ]]; then
    device=sim:sm_90
    echo "Simulating ${device#sim:}: the kernels run on the CPU, and their times are estimates"
fi
show tune 16x4096x4096 256x4096x4096 2048x2048x2048 --device "$device"
show query 16x4096x4096 --device "$device"
show export -o "$folder/table.json" --device "$device"
