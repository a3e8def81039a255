#!/usr/bin/env bash
# Finds, and on request installs, what the build, the tests and the linters need.
#
#     setup.sh require GROUP...    names what is missing, and fails if anything is
#     setup.sh install GROUP...    names what is missing, and installs it
#
# The Makefile runs it, with its toolchain in the environment (see toolchain.mk).
set -euo pipefail

conda_prefix=$DEPS/conda

# Group | name | the test that finds it | Debian's packages | conda-forge's
needs() {
    cat <<TABLE
build|a C compiler|has_program $CC|gcc libc6-dev|gcc=14 sysroot_$(conda_platform)=2.28
build|static libstdc++|has_archive libstdc++.a|g++|gxx=14
build|pkg-config|has_program $PKG_CONFIG|pkg-config|pkg-config
build|LLVM 22|has_llvm|llvm-22-dev lld|llvmdev=22 lld=22
build|GLib|has_package gio-2.0|libglib2.0-dev|glib
build|jansson|has_package jansson|libjansson-dev|jansson
build|LMDB|has_header lmdb.h|liblmdb-dev|lmdb
build|xxHash|has_package libxxhash|libxxhash-dev|xxhash
build|zstd|has_package libzstd|libzstd-dev|zstd
build|zlib|has_package zlib|zlib1g-dev|zlib
build|libcsv|has_header csv.h|libcsv-dev|
test|cmocka|has_package cmocka|libcmocka-dev|cmocka
test|pytest|has_module pytest|python3-pytest|pytest
test|jsonschema|has_module jsonschema|python3-jsonschema|jsonschema
TABLE
}

has_program() { command -v "$1"; }
has_package() { $PKG_CONFIG --exists "$1"; }
has_module() { $PYTHON -c "import $1"; }
has_archive() { [[ -f $($CC -print-file-name="$1") ]]; }
has_llvm() { [[ $($LLVM_CONFIG --version) == 22.* ]] && $LLVM_CONFIG --link-static --libs core; }

has_header() {
    # shellcheck disable=SC2086 # CPPFLAGS is a list of words
    $CC $CPPFLAGS -E -x c - <<<"#include <$1>"
}

conda_platform() {
    if [[ $(uname -m) == x86_64 ]]; then echo linux-64; else echo "linux-$(uname -m)"; fi
}

# Sets `missing` and `debian_packages` from the failing tests, `conda_packages` from every row.
survey() {
    local group name probe debian conda
    missing="" debian_packages="" conda_packages=""
    while IFS='|' read -r group name probe debian conda; do
        [[ " $* " == *" $group "* ]] || continue
        conda_packages+=" $conda"
        if ! $probe &>/dev/null </dev/null; then
            missing+="${missing:+, }$name"
            debian_packages+=" $debian"
        fi
    done < <(needs)
}

require() {
    echo "Missing: $missing." >&2
    echo "\`make test\` installs what is missing; on Debian, so does: apt-get install$debian_packages" >&2
    exit 1
}

install_debian() {
    apt-get update -qq
    # shellcheck disable=SC2086 # a list of words
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $debian_packages
}

action=$1
shift
survey "$@"
[[ -n $missing ]] || exit 0
case $action in
require) require ;;
install) install_debian ;;
esac
