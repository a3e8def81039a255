#!/usr/bin/env bash
# Runs cmocka programs and folders of pytest files, all of them even if some fail, and ends with
# a summary line for the programs and for each folder.
#
#     run-tests.sh PROGRAM... FOLDER...
set -euo pipefail

programs=() folders=() summaries=() status=0
for argument in "$@"; do
    if [[ -d $argument ]]; then folders+=("$argument"); else programs+=("$argument"); fi
done

if (($# == 0)); then
    echo "No tests were found" >&2
    exit 1
fi

logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT

# Prints how many tests in a cmocka log passed, were skipped, and ended any other way.
tally() {
    awk '/\[ RUN +\]/ { ran++; running = 1 }
         running && /\[ +OK \]/ { passed++; running = 0 }
         running && /\[ +SKIPPED \]/ { skipped++; running = 0 }
         running && /\[ +FAILED +\]/ { running = 0 }
         END { print passed + 0, skipped + 0, ran - passed - skipped }' "$1"
}

# Each program leaves its output in NAME and its exit status in NAME.status.
run_side_by_side() {
    # shellcheck disable=SC2016 # the inner shell expands these
    printf '%s\0' "$@" | CMOCKA_MESSAGE_OUTPUT=stdout xargs -0 -n 1 -P "$(nproc)" \
        bash -c '"$1" &>"$0/${1##*/}"; echo $? >"$0/${1##*/}.status"' "$logs"
}

# A program's output is shown only if it has more to say than that all passed.
run_cmocka() {
    local program log code ok skips faults passed=0 failed=0 skipped=0
    run_side_by_side "$@"
    for program in "$@"; do
        log=$logs/${program##*/}
        code=$(<"$log.status")
        read -r ok skips faults < <(tally "$log")
        # A leak found at exit, or a program that runs nothing, fails outside any test.
        if ((faults == 0 && (code != 0 || ok + skips == 0))); then faults=1; fi
        if ((faults > 0 || skips > 0)); then cat "$log"; fi
        echo "${program##*/}: $ok passed, $faults failed, $skips skipped"
        passed=$((passed + ok)) failed=$((failed + faults)) skipped=$((skipped + skips))
    done
    summaries+=("unit: $passed passed, $failed failed, $skipped skipped")
    ((failed == 0)) || status=1
}

# Files run side by side, but for those that need the GPU to themselves.
run_pytest() {
    local processes=0
    [[ $1 == */gpu ]] || processes=$(nproc)
    "$PYTHON" -m pytest --numprocesses "$processes" --dist loadfile "$1" | tee "$logs/pytest" ||
        status=1
    summaries+=("$1: $(tail -n 1 "$logs/pytest" | sed -E 's/^=+ | =+$//g')")
}

((${#programs[@]} == 0)) || run_cmocka "${programs[@]}"
for folder in "${folders[@]}"; do
    run_pytest "$folder"
done
echo
printf '%s\n' "${summaries[@]}"
exit "$status"
