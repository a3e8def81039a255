"""read_logs.py PROGRAM: the time and memory that `shapes` takes for 1 GiB of each kind of log."""

import itertools
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import IO

WORKLOADS = Path(__file__).resolve().parents[1] / "workloads"
GIB = 2**30
PROBLEMS = 100_000  # the most that a workload may have

# A file, the index of a call in it, and the text of the call's n.
CALLS = [
    ("cublaslt/trace.log", 1, "cols=8"),
    ("tunableop/results.csv", 1, "96_8"),
    ("rocm_command/calls.log", 1, "-n 8"),
    ("rocm_yaml/profile.yaml", 0, "N: 8"),
]


def write_log(file: IO[bytes], call: str, n: str) -> int:
    """Repeats the distinct calls in a random order, and returns the number of lines."""
    sizes = random.Random(1).sample(range(1, PROBLEMS + 1), PROBLEMS)
    template = f"{call}\n".replace(n, n[:-1] + "%(n)d").encode()
    lines = written = 0
    for size in itertools.cycle(sizes):
        line = template % {b"n": size}
        written += len(line)
        if written > GIB:
            break
        file.write(line)
        lines += 1
    file.flush()
    return lines


def measure(program: str, path: str) -> str:
    start = time.monotonic()
    process = subprocess.Popen([program, "shapes", path], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit("the log was not read")
    cpu = usage.ru_utime + usage.ru_stime
    seconds = time.monotonic() - start
    return f"{seconds:.1f} s ({cpu:.1f} s of CPU), {usage.ru_maxrss * 1024 / 1e6:.0f} MB"


def main() -> None:
    for name, index, n in CALLS:
        with tempfile.NamedTemporaryFile() as file:
            lines = write_log(file, (WORKLOADS / name).read_text().splitlines()[index], n)
            print(f"{name}: {lines} lines, {measure(sys.argv[1], file.name)}", flush=True)


if __name__ == "__main__":
    main()
