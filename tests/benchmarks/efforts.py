"""What each effort finds, and how well a run repeats. Give the arguments of `tune`.

Each run tunes from empty, and `bench` then races its winners against the vendor's best. Runs are
compared by these speed-ups, since the clocks of two races differ.

python3 efforts.py TILETUNE PROBLEMS...
"""

import statistics
import sys
import tempfile

from suite import run


def tune_and_bench(program, problems, effort):
    with tempfile.TemporaryDirectory() as db:
        tuned, seconds, _ = run([program, "tune", *problems, "--effort", effort, "--db", db])
        benched, _, _ = run([program, "bench", *problems, "--db", db])
    trials = [row["trials"] for row in tuned]
    print(f"{effort}: {seconds:.1f} s, {sum(trials)} trials, at most {max(trials)} a problem")
    return tuned, benched


def ratios(field, rows, others):
    return [row[field] / other[field] for row, other in zip(rows, others, strict=True)]


def either_way(values):
    return [max(value, 1 / value) for value in values]


def report(title, values):
    mean, worst = statistics.geometric_mean(values) - 1, max(values) - 1
    print(f"| {title} | {mean:.1%} | {worst:.1%} |")


def main(program, *problems):
    (stored, first), (_, second), (_, quick), (_, best) = (
        tune_and_bench(program, problems, effort)
        for effort in ("default", "default", "quick", "exhaustive")
    )
    print("\n| Comparison | Geometric mean | Worst |\n|---|---|---|")
    report("`default` behind `exhaustive`", ratios("speedup", best, first))
    report("`quick` behind `exhaustive`", ratios("speedup", best, quick))
    report("Two runs apart", either_way(ratios("speedup", first, second)))
    report("Stored times from fresh ones", either_way(ratios("time_us", stored, first)))


if __name__ == "__main__":
    main(*sys.argv[1:])
