#!/usr/bin/env bash
# Runs cmocka programs and folders of pytest files, all of them even if some fail, and ends with
# one summary line for each kind.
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

log=$(mktemp)
trap 'rm -f "$log"' EXIT

# Prints how many tests in a cmocka log passed, were skipped, and ended any other way.
tally() {
    awk '/\[ RUN +\]/ { ran++; running = 1 }
         running && /\[ +OK \]/ { passed++; running = 0 }
         running && /\[ +SKIPPED \]/ { skipped++; running = 0 }
         running && /\[ +FAILED +\]/ { running = 0 }
         END { print passed + 0, skipped + 0, ran - passed - skipped }' "$1"
}

# A program's output is shown only if it has more to say than that all passed.
run_cmocka() {
    local program code ok skips faults passed=0 failed=0 skipped=0
    for program in "$@"; do
        code=0
        CMOCKA_MESSAGE_OUTPUT=stdout "$program" &>"$log" || code=$?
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

run_pytest() {
    "$PYTHON" -m pytest "$@" | tee "$log" || status=1
    summaries+=("pytest: $(tail -n 1 "$log" | sed -E 's/^=+ | =+$//g')")
}

((${#programs[@]} == 0)) || run_cmocka "${programs[@]}"
((${#folders[@]} == 0)) || run_pytest "${folders[@]}"
echo
printf '%s\n' "${summaries[@]}"
exit "$status"
