#!/usr/bin/env bash
# Prints the oldest glibc that has every symbol version that a prefix's programs and libraries need.
#
#     glibc-needed.sh PREFIX
set -euo pipefail

# ldd lists them as "libc.so.6 (GLIBC_2.17) => ...", below the name of the file that asks. Unlike
# readelf, it is on every machine. Packed relocations are a version without a number.
find "$1"/{bin,lib*} -type f ! -name '*.a' ! -name '*.pc' -print0 |
    while IFS= read -rd '' file; do
        ldd -v "$file" | awk -v own="\t$file:" '/:$/ { asks = $0 == own } asks'
    done |
    sed -nE 's/GLIBC_ABI_DT_RELR/GLIBC_2.36/; s/.*\(GLIBC_([0-9.]+)\).*/\1/p' |
    sort --version-sort | tail -n 1 | grep .
