"""Holds a budgeted run on a GPU to its promises. Arguments go to `tiletune tune`:

    overnight.py Qwen3-32B/config.json --tokens 1,2,4,8,16,64,256,4096 --tp 4

On a fresh database it starts an exhaustive run, kills it, and runs the same command to its end. It
prints that run's overrun, its answers and its memory over time, and exits 1 if a promise is broken.
"""

import argparse
import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MOST_OVERRUN_S = 2
CACHE_MIB = 256  # of binaries, which fills and then starts anew
PARTS = 12


@dataclass
class Sample:
    seconds: float
    tuner_mib: float
    workers_mib: float
    gpu_mib: float


def find_program() -> str:
    packaged = ROOT / "bin/tiletune"
    return os.environ.get(
        "TILETUNE", str(packaged if packaged.exists() else ROOT / "build/tiletune")
    )


def processes(db: str) -> list[int]:
    """All that belong to the runs on this database."""
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            if f"TILETUNE_DB={db}\0".encode() in path.read_bytes():
                found.append(int(path.parent.name))
    return found


def resident_mib(pid: int) -> float:
    """Without mapped files, where the system tells them apart: the database is one."""
    with contextlib.suppress(OSError):
        _, resident, shared, *_ = map(int, Path(f"/proc/{pid}/statm").read_text().split())
        return (resident - shared) * os.sysconf("SC_PAGE_SIZE") / 2**20
    return 0


def gpu_mib() -> float:
    if not shutil.which("nvidia-smi"):
        return 0
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return sum(map(float, subprocess.check_output(query, encoding="utf-8").split()))


class Night:
    def __init__(self, db: str, arguments: list[str], budget_s: float) -> None:
        self.db = db
        self.env = {**os.environ, "TILETUNE_DB": db}
        self.budget_s = budget_s
        self.command = [find_program(), "tune", *arguments, "--json"]
        self.command += ["--effort", "exhaustive", "--budget", f"{budget_s}s"]

    def trials(self) -> set[str]:
        query = [find_program(), "query", "--trials", "--json"]
        output = subprocess.run(query, env=self.env, stdout=subprocess.PIPE, check=False).stdout
        rows = json.loads(output or "[]")
        return {json.dumps([row["problem"], row.get("config")]) for row in rows}

    def run_and_kill(self, seconds: float) -> set[str]:
        """Returns the trials that were stored before the kill."""
        with subprocess.Popen(self.command, env=self.env, stdout=subprocess.DEVNULL) as run:
            time.sleep(seconds)
            stored = self.trials()
            run.kill()
        return stored

    def run_and_watch(self) -> tuple[float, list[Sample], str]:
        """Returns the time that it took, its memory, and its output."""
        samples = []
        with tempfile.TemporaryFile("w+") as output:
            started = time.monotonic()
            with subprocess.Popen(self.command, env=self.env, stdout=output) as run:
                while run.poll() is None:
                    seconds = time.monotonic() - started
                    if seconds < self.budget_s - 1:  # sampling must not blur the end
                        workers = sum(map(resident_mib, set(processes(self.db)) - {run.pid}))
                        samples.append(Sample(seconds, resident_mib(run.pid), workers, gpu_mib()))
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        run.wait(self.budget_s / 120)
            elapsed = time.monotonic() - started
            output.seek(0)
            return elapsed, samples, output.read()


def print_memory(samples: list[Sample]) -> None:
    print("\nPeak memory in MiB\n until s   tuner  workers     GPU")
    step = -(-len(samples) // PARTS)
    for first in range(0, len(samples), step):
        part = [vars(sample).values() for sample in samples[first : first + step]]
        print("".join(f"{max(column):8.0f}" for column in zip(*part, strict=True)))


def growth_mib(samples: list[Sample], field: str) -> float:
    """How far the second half's peak lies more than a tenth above the first half's."""
    values: list[float] = [getattr(sample, field) for sample in samples]
    return max(values[len(values) // 2 :]) - 1.1 * max(values[: len(values) // 2])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--seconds", type=float, default=120, help="the budget")
    parser.add_argument("--kill-after", type=float, default=20, metavar="SECONDS")
    options, arguments = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as db:
        night = Night(db, arguments, options.seconds)
        before = night.run_and_kill(options.kill_after)
        time.sleep(2)  # the driver takes a moment to tear a context down
        orphans = processes(db)
        elapsed, samples, output = night.run_and_watch()
        after = night.trials()

    rows = json.loads(output)
    answered = sum("time_us" in row for row in rows)
    compared = sum("vendor_us" in row for row in rows)
    overrun = elapsed - options.seconds
    verdicts = {
        f"overrun: {overrun:+.2f} s": overrun <= MOST_OVERRUN_S,
        f"answered: {answered} of {len(rows)}, {compared} with a final": answered == len(rows),
        f"trials: {len(before)} before the kill, {len(after)} at the end": set() < before <= after,
        f"processes left by the kill: {len(orphans)}": not orphans,
        "the tuner's memory is steady": growth_mib(samples, "tuner_mib") <= CACHE_MIB,
        "the workers' memory is steady": growth_mib(samples, "workers_mib") <= CACHE_MIB,
        "the GPU's memory is steady": growth_mib(samples, "gpu_mib") <= CACHE_MIB,
    }
    print_memory(samples)
    for text, kept in verdicts.items():
        print("ok    " if kept else "FAILED", text)
    return 0 if all(verdicts.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
