"""Tunes workloads from an empty database with cold caches, and prints the figures as Markdown.

python3 suite.py TILETUNE WORKLOAD...
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def resident_bytes(pid):
    """Of a process and its descendants, with shared pages counted once."""
    try:
        rollup = Path(f"/proc/{pid}/smaps_rollup").read_text().split()
        children = [p.read_text() for p in Path(f"/proc/{pid}/task").glob("*/children")]
        own = 1024 * int(rollup[rollup.index("Pss:") + 1])
    except (OSError, ValueError):
        return 0  # it has just ended
    return own + sum(map(resident_bytes, " ".join(children).split()))


def run(command):
    """The rows that it prints, the seconds that it takes, and its peak memory."""
    start, peak = time.monotonic(), 0
    with tempfile.TemporaryFile() as output:
        with subprocess.Popen([*command, "--json"], stdout=output) as process:
            while True:
                try:
                    process.wait(timeout=0.5)
                    break
                except subprocess.TimeoutExpired:
                    peak = max(peak, resident_bytes(process.pid))
        seconds = time.monotonic() - start
        output.seek(0)
        return json.load(output), seconds, peak


def shape(row):
    return "{m}x{n}x{k} {dtype} {layout}".format(**row["problem"]).removesuffix(" bf16 nt")


def print_groups(chained, separated):
    print("\n| Group | Problems | Chained | Least | Separated | Least |\n|---|---|---|---|---|---|")
    for group in dict.fromkeys(row.get("group") for row in chained):
        cells = []
        for rows in (chained, separated):
            speedups = [row["speedup"] for row in rows if row.get("group") == group]
            cells += [f"{statistics.geometric_mean(speedups):.3f}", f"{min(speedups):.3f}"]
        print(f"| {group} | {len(speedups)} | {' | '.join(cells)} |")


def gap_closed(row):
    """The part of the way from the vendor's time to what an H100 can reach in 16 bits."""
    m, n, k = (row["problem"][size] for size in "mnk")
    floor_us = max(2 * (m * k + k * n + m * n) / 3.1e6, 2 * m * n * k / 800e6)
    return (row["vendor_us"] - row["time_us"]) / (row["vendor_us"] - floor_us)


def print_gaps(rows):
    gaps = {}
    for row in rows:
        if row["problem"]["dtype"] in ("bf16", "f16"):
            gaps.setdefault(row.get("group"), []).append(gap_closed(row))
    means = (f"{group} {statistics.mean(each):.2f}" for group, each in gaps.items())
    print("\nOf the gap to the floor, closed:", ", ".join(means))


def print_problems(chained, separated):
    print("\n| Group | Problem | µs | cuBLASLt µs | Chained | Separated |\n" + "|---" * 6 + "|")
    for row, apart in zip(chained, separated, strict=True):
        times = f"{row['time_us']:.1f} | {row['vendor_us']:.1f}"
        speedups = f"{row['speedup']:.2f} | {apart['speedup']:.2f}"
        print(f"| {row.get('group')} | {shape(row)} | {times} | {speedups} |")


def main(program, *workloads):
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(TILETUNE_DB=folder, CUDA_CACHE_DISABLE="1")
        tuned, seconds, peak = run([program, "tune", *workloads])
        again, seconds_again, _ = run([program, "tune", *workloads])
        chained, _, _ = run([program, "bench", *workloads])
        separated, _, _ = run([program, "bench", *workloads, "--timing", "separated"])
    trials = sum(row["trials"] for row in tuned)
    print(f"{len(tuned)} problems, {trials} trials, {seconds:.1f} s, {peak / 1e9:.2f} GB")
    print(f"Repeated: {seconds_again:.2f} s, {'the same' if again == tuned else 'OTHER'} results")
    print_groups(chained, separated)
    print_gaps(chained)
    print_problems(chained, separated)


if __name__ == "__main__":
    main(*sys.argv[1:])
