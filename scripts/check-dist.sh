#!/usr/bin/env bash
# Checks that an archive from `make dist` runs, on nothing of this machine's but glibc.
#
#     check-dist.sh FILE
set -euo pipefail

folder=$(realpath "$(mktemp -d)")
trap 'rm -rf "$folder"' EXIT
tar -x -f "$1" -C "$folder"
program=$folder/tiletune/bin/tiletune

"$program" --version
if ldd "$program" | grep -F '=>' | grep -vE "=> $folder/|lib(c|m|dl|rt|pthread|resolv)\.so"; then
    echo "$1 lacks these libraries" >&2
    exit 1
fi
