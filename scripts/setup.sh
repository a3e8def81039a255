#!/usr/bin/env bash
# Finds, and on request installs, what the build, the tests and the linters need.
#
#     setup.sh require GROUP...    names what is missing, and fails if anything is
#     setup.sh install GROUP...    names what is missing, and installs it
#     setup.sh conda GROUP...      the same, but the system's packages do not count
#     setup.sh apart FOLDER PACKAGE...    installs conda-forge's packages in a folder of their own
#
# The Makefile runs it, with its toolchain in the environment (see toolchain.mk).
set -euo pipefail

conda_prefix=$DEPS/conda

# ---- What is needed

# Group | name | the test that finds it | Debian's packages | conda-forge's
needs() {
    cat <<TABLE
build|GCC 16|has_gcc_16|gcc-16|gcc=16
build|the C library|has_header stdio.h|libc6-dev|sysroot_$(conda_platform)=2.28
build|static libstdc++|has_archive libstdc++.a|g++-16|gxx=16
build|pkg-config|has_program $PKG_CONFIG|pkg-config|pkg-config
build|LLVM 22|has_llvm|llvm-22-dev lld|llvmdev=22 lld=22
build|GLib|has_package gio-2.0|libglib2.0-dev|glib
build|jansson|has_package jansson|libjansson-dev|jansson
build|LMDB|has_header lmdb.h|liblmdb-dev|lmdb
build|xxHash|has_package libxxhash|libxxhash-dev|xxhash
build|zstd|has_package libzstd|libzstd-dev|zstd
build|zlib|has_package zlib|zlib1g-dev|zlib
build|libyaml|has_package yaml-0.1|libyaml-dev|yaml
build|libcsv|has_header csv.h|libcsv-dev|
test|lld 22|has_llvm_tool ld.lld|lld-22|lld=22
test|llvm-objdump 22|has_llvm_tool llvm-objdump|llvm-22|llvm-tools=22
test|cmocka|has_package cmocka|libcmocka-dev|cmocka
test|pytest|has_module pytest|python3-pytest|pytest
test|pytest-xdist|has_module xdist|python3-pytest-xdist|pytest-xdist
test|jsonschema|has_module jsonschema|python3-jsonschema|jsonschema
test|pip|has_module pip|python3-pip|pip
test|setuptools|has_module setuptools,wheel|python3-setuptools python3-wheel|setuptools wheel
judges|llc 22|has_llvm_tool llc|llvm-22|llvm-tools=22
judges|mlir-opt 22|has_llvm_tool mlir-opt|mlir-22-tools|mlir=22
judges|Python's venv|has_module ensurepip|python3-venv|python
slurm|Slurm's controller|has_daemon slurmctld|slurmctld|
slurm|Slurm's node daemon|has_daemon slurmd|slurmd|
slurm|sbatch|has_program sbatch|slurm-client|
slurm|MUNGE|has_daemon munged|munge|
slurm|ip|has_daemon ip|iproute2|
lint|cmocka|has_package cmocka|libcmocka-dev|cmocka
lint|clang-format 22|has_version_22 $CLANG_FORMAT|clang-format-22|clang-format=22
lint|clang-tidy 22|has_version_22 $CLANG_TIDY|clang-tidy-22|clang-tools=22 clang=22
lint|ShellCheck|has_program shellcheck|shellcheck|shellcheck
lint|Python's venv|has_module ensurepip|python3-venv|python
TABLE
}

has_program() { command -v "$1"; }
has_daemon() { PATH=$PATH:/usr/sbin command -v "$1"; }
has_package() { $PKG_CONFIG --exists "$1"; }
has_module() { $PYTHON -c "import $1"; }
has_archive() { [[ -f $($CC -print-file-name="$1") ]]; }
has_gcc_16() { [[ $($CC -dM -E -x c /dev/null) =~ __GNUC__\ ([0-9]+) ]] && ((BASH_REMATCH[1] >= 16)); }
has_version_22() { [[ $("$1" --version) =~ (version|LLD)\ 22\. ]]; }
has_llvm_tool() { has_version_22 "$1-22" || has_version_22 "$1"; }
has_llvm() { [[ $($LLVM_CONFIG --version) == 22.* ]] && $LLVM_CONFIG --link-static --libs core; }

has_header() {
    # shellcheck disable=SC2086 # a list of words
    $CC $CPPFLAGS -E -x c - <<<"#include <$1>"
}

conda_platform() {
    if [[ $(uname -m) == x86_64 ]]; then echo linux-64; else echo "linux-$(uname -m)"; fi
}

# Sets `missing` and `debian_packages` from the tests that fail, and `conda_packages` from every
# row of these groups: conda-forge's compiler sees none of the system's libraries.
survey() {
    local group name probe debian conda words
    missing="" debian_packages=() conda_packages=()
    while IFS='|' read -r group name probe debian conda; do
        [[ " $* " == *" $group "* ]] || continue
        read -ra words <<<"$conda"
        conda_packages+=("${words[@]}")
        if ! $probe &>/dev/null </dev/null; then
            missing+="${missing:+, }$name"
            read -ra words <<<"$debian"
            debian_packages+=("${words[@]}")
        fi
    done < <(needs)
}

fail() {
    echo "$*" >&2
    exit 1
}

# ---- Debian's packages

can_use_debian() {
    ((EUID == 0)) && [[ ! -e $conda_prefix/complete ]] && has_program apt-get >/dev/null || return
    apt-get update -qq || echo "warning: apt-get update failed; trying its old lists" >&2
    apt-get install --simulate llvm-22-dev "${debian_packages[@]}" &>/dev/null
}

install_from_debian() {
    echo "Installing Debian's packages: ${debian_packages[*]}"
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        "${debian_packages[@]}"
}

# ---- libcsv, which conda-forge lacks. It needs only libc, so any build of it serves.

# copy_libcsv PREFIX: false unless it is installed there.
copy_libcsv() {
    local library licence
    library=$(find "$1"/lib{,64} -maxdepth 2 -name libcsv.so.3 -print -quit 2>/dev/null || true)
    [[ -f $1/include/csv.h && -n $library ]] || return
    cp "$1/include/csv.h" "$conda_prefix/include" && cp -L "$library" "$conda_prefix/lib" || exit
    ln -sf libcsv.so.3 "$conda_prefix/lib/libcsv.so"
    for licence in "$1"/share/{doc/libcsv3/copyright,{doc,licenses}/libcsv*/COPYING*} \
        /usr/share/common-licenses/LGPL-2.1; do
        [[ ! -f $licence ]] || cat "$licence"
    done >"$conda_prefix/share/licenses/libcsv.so.3"
}

# build_libcsv FOLDER: from its source, which is one file.
build_libcsv() {
    [[ -f $1/libcsv.c ]] || fail "LIBCSV_SOURCE is '$1', which has no libcsv.c."
    "$conda_prefix/bin/gcc" -O2 -shared -fPIC -Wl,-soname,libcsv.so.3 \
        -o "$conda_prefix/lib/libcsv.so.3" "$1/libcsv.c"
    ln -sf libcsv.so.3 "$conda_prefix/lib/libcsv.so"
    cp "$1/csv.h" "$conda_prefix/include"
    cat "$1"/COPYING* >"$conda_prefix/share/licenses/libcsv.so.3"
}

# Unpacking Debian's packages takes no root.
unpack_libcsv() {
    local work=$DEPS/libcsv package
    local apt=(apt-get -qq -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache")
    echo "Unpacking Debian's libcsv, which conda-forge lacks"
    mkdir -p "$work"/{lists/partial,cache}
    "${apt[@]}" update 2>"$work/update.log" || cat "$work/update.log" >&2
    (cd "$work" && "${apt[@]}" download libcsv-dev libcsv3)
    for package in "$work"/*.deb; do
        dpkg-deb -x "$package" "$work"
    done
    copy_libcsv "$work/usr"
    rm -rf "$work"
}

provide_libcsv() {
    mkdir -p "$conda_prefix/share/licenses"
    if [[ -n ${LIBCSV_SOURCE:-} ]]; then
        build_libcsv "$LIBCSV_SOURCE"
    elif copy_libcsv /usr || copy_libcsv /usr/local; then
        return
    elif has_program apt-get >/dev/null; then
        unpack_libcsv
    else
        fail "conda-forge has no libcsv. Unpack the source of libcsv 3 anywhere, and try again" \
            "with LIBCSV_SOURCE=FOLDER; or have the system's package installed."
    fi
}

# ---- conda-forge's packages

# Sets `installer`. With none on the PATH, gets micromamba by way of pip.
find_conda_installer() {
    local own=$DEPS/micromamba
    installer=$(command -v micromamba mamba conda "$own/bin/micromamba" | head -n 1 || true)
    [[ -z $installer ]] || return 0

    echo "Fetching micromamba, to install them with"
    python3 -m pip install --quiet --no-cache-dir --upgrade --target "$DEPS/rattler" \
        --constraint scripts/requirements.txt py-rattler ||
        fail "Could not fetch micromamba: that needs Python 3.10 or later with pip." \
            "Put micromamba, mamba or conda on the PATH, and try again."
    PYTHONPATH=$DEPS/rattler python3 scripts/fetch_micromamba.py "$own"
    installer=$own/bin/micromamba
}

# conda_install FOLDER PACKAGE...
conda_install() {
    local installer verb=create
    mkdir -p "$DEPS"
    find_conda_installer
    [[ ! -d $1/conda-meta ]] || verb=install
    MAMBA_ROOT_PREFIX=$DEPS/micromamba CONDA_PKGS_DIRS=$DEPS/packages "$installer" "$verb" \
        --yes --quiet --override-channels --channel conda-forge --prefix "$@"
}

install_from_conda() {
    echo "Installing conda-forge's packages in $conda_prefix (about 2 GB): ${conda_packages[*]}"
    conda_install "$conda_prefix" "${conda_packages[@]}"
    CC=$conda_prefix/bin/gcc has_header csv.h &>/dev/null || provide_libcsv
    touch "$conda_prefix/complete"
}

# ---- Main

action=$1
shift
if [[ $action == apart ]]; then
    echo "Installing conda-forge's ${*:2} in $1"
    conda_install "$@"
    exit
fi
survey "$@"
if [[ $action == conda && ! -e $conda_prefix/complete ]]; then
    missing="conda-forge's toolchain"
fi
[[ -n $missing ]] || exit 0

echo "Missing: $missing" >&2
if [[ $action == require ]]; then
    echo "Debian's packages: ${debian_packages[*]}" >&2
    fail "'make test' and 'make demo' install what they need, with or without root."
elif [[ $action == install ]] && can_use_debian; then
    install_from_debian
elif [[ " $* " == *" slurm "* ]]; then
    fail "Only Debian's packages have these, and installing them takes root."
else
    install_from_conda
fi
