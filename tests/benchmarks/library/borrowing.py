"""Tunes only the powers of two, and compares what other M borrow with tuning them directly.

python3 borrowing.py TILETUNE [SEED [SAMPLES]]
"""

import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from graphs import capture, race
from tiletune import library

N = K = MOST_M = 4096
POWERS = [1 << i for i in range(MOST_M.bit_length())]
SETS = 32  # of operands: over 1 GiB


def draw_samples(seed, count):
    draw = random.Random(seed)
    ways = {"even in log M": lambda u: MOST_M**u, "even in M": lambda u: MOST_M * u}
    samples = {}
    for name, spread in ways.items():  # one from each of `count` equal parts
        sizes = (max(round(spread((i + draw.random()) / count)), 3) for i in range(count))
        samples[name] = [m + 1 if m in POWERS else m for m in sizes]
    return samples


def export(program, sizes, path):
    shapes = [f"{m}x{N}x{K}" for m in sizes]
    subprocess.run([program, "export", *shapes, "--format", "bundle", "-o", path], check=True)
    return path


def multiply(bundle, a, b, c):
    problem = library.Problem(len(a), N, K)
    room = a.new_empty(bundle.find(problem).workspace_bytes, dtype=torch.uint8)
    operands = library.Operands(*(t.data_ptr() for t in (a, b, c, room)), len(room))
    assert bundle.launch(problem, operands, torch.cuda.current_stream().cuda_stream)


def verify_all(bundle):
    a, b = (torch.randint(-1, 2, (rows, K), device="cuda").bfloat16() for rows in (MOST_M, N))
    exact = (a.float() @ b.float().T).bfloat16()
    c = exact.new_empty(MOST_M + 1, N)
    for m in range(1, MOST_M + 1):
        c.fill_(torch.nan)
        multiply(bundle, a[:m], b, c)
        assert torch.equal(c[:m], exact[:m]), m
        assert c[m:].isnan().all(), m
    print(f"Every M from 1 to {MOST_M} gives the exact result")


def time_at(m, bundles, operands):
    def graph_of(product):
        return capture(lambda: [product(a[:m], b, c[:m]) for a, b, c in operands]).replay

    entrants = {"PyTorch": graph_of(lambda a, b, c: torch.mm(a, b.T, out=c))}
    for name, bundle in bundles.items():
        entrants[name] = graph_of(lambda *tensors, bundle=bundle: multiply(bundle, *tensors))
    return {name: us / SETS for name, us in race(entrants, rounds=11).items()}


def main(program, seed=1, count=12):
    samples = draw_samples(int(seed), int(count))
    sizes = sorted({m for sample in samples.values() for m in sample})
    tune = [program, "tune", *(f"{m}x{N}x{K}" for m in POWERS + sizes)]
    subprocess.run(tune, check=True, stdout=subprocess.DEVNULL)
    operands = [
        [
            torch.randn(shape, device="cuda").bfloat16()
            for shape in ((MOST_M, K), (N, K), (MOST_M, N))
        ]
        for _ in range(SETS)
    ]
    with tempfile.TemporaryDirectory() as folder:
        paths = {
            name: export(program, tuned, Path(folder, name))
            for name, tuned in (("borrowed", POWERS), ("direct", sizes))
        }
        bundles = {name: library.Bundle(path, even_if_slower=True) for name, path in paths.items()}
        choosy = library.Bundle(paths["borrowed"])
    verify_all(bundles["borrowed"])
    taken = {m for m in range(1, MOST_M + 1) if choosy.find(library.Problem(m, N, K))}
    print(f"By default it covers {len(taken)} of them, and leaves the rest to the vendor")
    times = {m: time_at(m, bundles, operands) for m in sizes}
    for m, us in times.items():
        lender = bundles["borrowed"].find(library.Problem(m, N, K)).tuned_m
        us["by default"] = us["borrowed" if m in taken else "PyTorch"]
        print(f"M = {m}, from {lender}:", ", ".join(f"{name} {t:.2f} us" for name, t in us.items()))
    for name, sample in samples.items():
        for entrant in ("borrowed", "by default", "PyTorch"):
            ratios = [times[m][entrant] / times[m]["direct"] for m in sample]
            mean = statistics.geometric_mean(ratios)
            print(f"{name}, {entrant} over direct: {mean:.3f}, at most {max(ratios):.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
