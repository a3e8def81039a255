#!/usr/bin/env bash
# Lays tiletune out for use away from the build folder.
#
#     package.sh install PREFIX PROGRAM                  for this machine
#     package.sh archive FILE PROGRAM                    for a machine with only glibc and a driver
#     package.sh test-archive FILE PROGRAM TOOL...       the same, with the tests and their tools
#
# The Makefile runs it, with $LIBRARY and its toolchain in the environment (see toolchain.mk).
set -euo pipefail

conda_prefix=$(realpath -m "$DEPS/conda")

# The paths of the shared libraries that these programs load, except glibc's.
libraries_of() {
    ldd "$@" | awk '$2 == "=>" && $1 !~ /^(lib(c|m|dl|rt|pthread|resolv)\.so|\/)/ { print $3 }' |
        sort -u
}

# copy_licence FILE FOLDER: copies the licence of the package that FILE came from.
copy_licence() {
    local file folder=$2 record package
    file=$(realpath "$1")
    mkdir -p "$folder"
    if [[ $file == "$conda_prefix"/* ]]; then
        record=$(grep -lF "\"${file#"$conda_prefix"/}\"" "$conda_prefix"/conda-meta/*.json || true)
        package=$(sed -nE 's/.*"extracted_package_dir": "(.*)".*/\1/p' "${record:-/dev/null}")
        cp -r "$package/info/licenses" "$folder/${package##*/}" 2>/dev/null && return
        cp "$conda_prefix/share/licenses/${1##*/}" "$folder" 2>/dev/null && return
    else
        # dpkg may know a file of /usr/lib by its older name under /lib.
        package=$(dpkg-query -S "$file" "${file#/usr}" 2>/dev/null | sed -n '1s/:.*//p' || true)
        cp "/usr/share/doc/$package/copyright" "$folder/$package" 2>/dev/null &&
            cp -rL /usr/share/common-licenses "$folder" && return
    fi
    echo "warning: found no licence for $file; add it before passing the package on" >&2
}

# lay_out ROOT PROGRAM LIBRARY...: the program, libtiletune, the documents and these shared libraries.
lay_out() {
    local root=$1 program=$2 docs=$1/share/doc/tiletune file
    shift 2
    mkdir -p "$root/bin" "$docs"
    install -s --strip-program="$STRIP" "$program" "$root/bin/tiletune"
    for file in README.md CHANGELOG.md LICENSE docs; do
        [[ ! -e $file ]] || cp -r "$file" "$docs"
    done
    install -D -m 644 -t "$root/include" "$LIBRARY"/include/*
    install -D -m 644 -t "$root/lib/pkgconfig" "$LIBRARY"/lib/pkgconfig/*
    cp -P --remove-destination "$LIBRARY"/lib/libtiletune.* "$root/lib"
    install -D -m 644 -t "$root/share/tiletune" scripts/tune.sbatch
    for file in "$@"; do
        install -D -m 644 -t "$root/lib/tiletune" "$file"
    done
    for file in "$@" "$($LLVM_CONFIG --libdir)/libLLVMCore.a"; do
        copy_licence "$file" "$docs/licenses"
    done
}

# add_tests ROOT TOOL...: the GPU tests, and a script that runs them.
add_tests() {
    local root=$1
    shift
    mkdir -p "$root/libexec"
    (($# == 0)) || install -s --strip-program="$STRIP" -t "$root/libexec" "$@"
    ln -s ../bin/tiletune "$root/libexec/${program##*/}"
    tar -c --exclude={__pycache__,tests/{unit,tools}} tests pyproject.toml |
        tar -x -C "$root"
    install scripts/run-packaged-tests.sh "$root/run-tests"
}

# compress FOLDER FILE LIMIT_MIB
compress() {
    local gzip size glibc
    gzip=$(command -v pigz || echo gzip)
    tar -c -C "$1" --owner=0 --group=0 --sort=name tiletune | "$gzip" -4 >"$2"
    size=$(stat -c %s "$2")
    glibc=$(scripts/glibc-needed.sh "$1/tiletune")
    echo "$2: $((size / 1024 / 1024 + 1)) MiB, for glibc $glibc or later"
    if ((size >= $3 * 1024 * 1024)); then
        echo "$2 must stay under $3 MiB" >&2
        exit 1
    fi
}

action=$1 destination=$2 program=$3
shift 3

if [[ $action == install ]]; then
    # The system's libraries stay where they are; those under the build folder may be deleted.
    mapfile -t libraries < <(libraries_of "$program" | grep -F "$DEPS/")
    lay_out "$destination" "$program" "${libraries[@]}"
    echo "Installed $destination/bin/tiletune"
    exit
fi

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mapfile -t libraries < <(libraries_of "$program" "$@")
lay_out "$stage/tiletune" "$program" "${libraries[@]}"
if [[ $action == test-archive ]]; then
    add_tests "$stage/tiletune" "$@"
    compress "$stage" "$destination" 60
else
    compress "$stage" "$destination" 45
fi
