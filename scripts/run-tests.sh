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

log=$(mktemp)
trap 'rm -f "$log"' EXIT

count() { grep -cE "$1" "$log" || true; }

# A program's output is shown only if it has more to say than that all passed.
run_cmocka() {
    local program code ran ok skips faults passed=0 failed=0 skipped=0
    for program in "$@"; do
        code=0
        CMOCKA_MESSAGE_OUTPUT=stdout "$program" &>"$log" || code=$?
        ran=$(count '^\[ RUN +\]')
        ok=$(count '\[ +OK \]')
        skips=$(sed -nE 's/^\[ +SKIPPED \] (.*: )?([0-9]+) test\(s\).*/\2/p' "$log" |
            awk '{ sum += $1 } END { print sum + 0 }')
        faults=$((ran - ok - skips))
        # A leak found at exit, or a program that runs nothing, fails outside any test.
        if ((faults == 0 && (code != 0 || ran == 0))); then faults=1; fi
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
