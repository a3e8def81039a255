"""Tunes only the powers of two, and compares what other M borrow with tuning them directly.

python3 borrowing.py TILETUNE RACE_CONFIGS FOLDER [SEED]
"""

import json
import random
import statistics
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import torch
from tiletune import library

N = K = MOST_M = 4096
POWERS = [1 << i for i in range(MOST_M.bit_length())]
QUARTERS = [m + step * m // 4 for m in POWERS[7:-1] for step in (1, 2, 3)]
SAMPLES = 10


def draw_samples(seed):
    """One M from each of SAMPLES equal parts."""
    draw = random.Random(seed)
    ways = {"even in log M": lambda u: MOST_M**u, "even in M": lambda u: MOST_M * u}
    samples = {}
    for name, spread in ways.items():
        sizes = (max(round(spread((i + draw.random()) / SAMPLES)), 3) for i in range(SAMPLES))
        samples[name] = [m + 1 if m in POWERS + QUARTERS else m for m in sizes]
    return samples


class Database:
    def __init__(self, program, folder):
        self.program, self.folder = program, folder

    def run(self, command, sizes, *options):
        words = [self.program, command, *(f"{m}x{N}x{K}" for m in sizes), "--db", self.folder]
        return subprocess.check_output([*words, *options])

    def configs(self, command, sizes, *options):
        rows = json.loads(self.run(command, sizes, "--json", *options))
        return {row["problem"]["m"]: words_of(row["config"]) for row in rows}

    def bundle(self, sizes, even_if_slower):
        self.run("export", sizes, "--format", "bundle", "-o", self.folder / "bundle")
        return library.Bundle(self.folder / "bundle", even_if_slower=even_if_slower)


def words_of(config):
    values = (json.dumps(value, separators=",:").strip('[]"') for value in config.values())
    return " ".join(map("=".join, zip(config, values, strict=True)))


def verify_all(bundle):
    a, b = (torch.randint(-1, 2, (rows, K), device="cuda").bfloat16() for rows in (MOST_M, N))
    exact = (a.float() @ b.float().T).bfloat16()
    c = exact.new_empty(MOST_M + 1, N)
    for m in range(1, MOST_M + 1):
        problem = library.Problem(m, N, K)
        room = a.new_empty(bundle.find(problem).workspace_bytes, dtype=torch.uint8)
        c.fill_(torch.nan)
        bundle.launch(
            problem, library.Operands(*(t.data_ptr() for t in (a, b, c, room)), len(room))
        )
        assert torch.equal(c[:m], exact[:m]), m
        assert c[m:].isnan().all(), m
    print(f"Every M from 1 to {MOST_M} gives the exact result")


def race(program, answers):
    """Verifies each M's configs, and times them and "vendor" in one final."""
    lines = []
    for m, configs in answers.items():
        lines += [f"@ {m}x{N}x{K} bf16 nt final", *set(configs.values()) - {"vendor"}]
    races = subprocess.check_output([program], input="\n".join(lines), text=True).split("@")[1:]
    times = {}
    for (m, configs), text in zip(answers.items(), races, strict=True):
        results = [line.split(maxsplit=2) for line in text.splitlines()[1:]]
        assert all(outcome == "ok" for _, outcome, _ in results), text
        us = {config: float(time) for time, _, config in reversed(results)}
        times[m] = {name: us[config] for name, config in configs.items()}
    return times


def gather_answers(program, folder, sizes):
    """For each M, the config that each way of answering gives."""
    few, many = Database(program, folder / "powers"), Database(program, folder / "all")
    few.run("tune", POWERS)
    subprocess.run([program, "db", "merge", few.folder, "--db", many.folder], check=True)
    winners = many.configs("tune", POWERS + QUARTERS + sizes)
    nearest = few.configs("query", sizes, "--nearest")
    answers = {m: {"direct": winners[m], "vendor": "vendor", "nearest": nearest[m]} for m in sizes}
    torch.cuda.synchronize()  # makes the context
    verify_all(few.bundle(POWERS, even_if_slower=True))
    for name, tuned in (("powers", POWERS), ("quarters", POWERS + QUARTERS)):
        for mode in ("always", "by default"):
            bundle = many.bundle(tuned, even_if_slower=mode == "always")
            kernels = {m: bundle.find(library.Problem(m, N, K)) for m in range(1, MOST_M + 1)}
            print(f"Bundle of {name}, {mode}: covers {sum(map(bool, kernels.values()))}")
            for m in sizes:
                config = winners[kernels[m].tuned_m] if kernels[m] else "vendor"
                answers[m][f"{name}, {mode}"] = config
    return answers


def main(program, race_configs, folder, seed=2):
    samples = draw_samples(int(seed))
    sizes = sorted({m for sample in samples.values() for m in sample})
    with ProcessPoolExecutor(1) as other:  # its context must be gone before the race
        answers = other.submit(gather_answers, program, Path(folder), sizes).result()
    times = race(race_configs, answers)
    for m, us in times.items():
        print(f"M = {m}:", "; ".join(f"{name} {time:.2f}" for name, time in us.items()))
    for name, sample in samples.items():
        for answer in times[sizes[0]]:
            ratios = [times[m][answer] / times[m]["direct"] for m in sample]
            mean = statistics.geometric_mean(ratios)
            print(
                f"{name}: {answer} takes {mean:.3f} of the direct time, at most {max(ratios):.3f}"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
