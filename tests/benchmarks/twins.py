"""Runs the same seeded cases on a GPU and in the simulator, and compares their outputs' digests.

python3 twins.py TILETUNE [CASES]
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

CASES_A_SEED = 20


def selftest(program, seed, *options):
    command = [program, "selftest", f"--seed={seed}", f"--count={CASES_A_SEED}", "--json"]
    return json.loads(subprocess.check_output([*command, *options]))


def is_exact(case):
    """The hardware approximates GELU and SiLU in its own way."""
    return not {"gelu", "silu"} & set(case["problem"].get("epilogue", "").split("+"))


def main(program, cases=240):
    seeds = range(1, int(cases) // CASES_A_SEED + 1)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        simulated = pool.map(lambda seed: selftest(program, seed, "--device=sim:sm_90"), seeds)
        real = [case for seed in seeds for case in selftest(program, seed)]
        pairs = zip(real, (case for cases in simulated for case in cases), strict=True)
    exact = [(one, other) for one, other in pairs if is_exact(one)]
    keys = ("problem", "config", "digest")
    different = [(a, b) for a, b in exact if any(a[key] != b[key] for key in keys)]
    for one, other in different:
        print(one, other, sep="\n")
    print(f"{len(exact)} cases with exact results, {len(different)} different")
    return bool(different)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
