#!/usr/bin/env bash
# Checks that an archive from `make dist` runs, on nothing of this machine's but glibc, and that it
# asks nothing of glibc that RHEL 8's lacks.
#
#     check-dist.sh FILE
set -euo pipefail

oldest_glibc=2.28

folder=$(realpath "$(mktemp -d)")
trap 'rm -rf "$folder"' EXIT
tar -x -f "$1" -C "$folder"
program=$folder/tiletune/bin/tiletune

"$program" --version
if ldd "$program" | grep -F '=>' | grep -vE "=> $folder/|lib(c|m|dl|rt|pthread|resolv)\.so"; then
    echo "$1 lacks these libraries" >&2
    exit 1
fi

needed=$("$(dirname "$0")/glibc-needed.sh" "$folder/tiletune")
if ! printf '%s\n' "$needed" "$oldest_glibc" | sort --version-sort --check=quiet; then
    echo "$1 needs glibc $needed, and must run on $oldest_glibc" >&2
    exit 1
fi
