#!/usr/bin/env bash
# Tunes a few shapes, queries one and exports the table, all inside FOLDER.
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
show tune 16x4096x4096 256x4096x4096 2048x2048x2048
show query 16x4096x4096
show export -o "$folder/table.json"
