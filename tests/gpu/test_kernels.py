"""Generated kernels are right on the hardware."""

import json
import os
import re
import shutil
import subprocess

import pytest


def test_random_cases_verify(tiletune):
    result = tiletune("selftest", "--count", 5000, "--json", status=None, timeout=300)
    cases = json.loads(result.stdout)
    assert [case for case in cases if case["outcome"] != "ok"] == []
    assert len(cases) == 5000

    def covered(family, *keys):
        rows = [{**case["problem"], **case["config"]} for case in cases]
        return {tuple(str(row[key]) for key in keys) for row in rows if row["family"] == family}

    for family in ("wgmma", "mma"):
        assert len(covered(family, "layout", "swizzle", "swap")) == 4 * 4 * 2
    assert len(covered("mma", "dtype", "loader")) == 12 * 3
    assert len(covered("simt", "dtype", "loader")) == 13 * 3
    assert len(covered("simt", "instr_shape", "layout")) == 6 * 4
    assert len(covered("mma", "loader", "reduce_pass")) == 3 * 2
    widths = {c["config"]["instr_shape"][1] for c in cases if c["config"]["family"] == "wgmma"}
    assert widths == set(range(8, 257, 8))


@pytest.mark.parametrize(
    "keys",
    [
        "family=wgmma store_slots=2",
        "family=wgmma store_slots=0",
        "family=wgmma split_k=2 reduce_pass=false",
        "family=mma loader=async store_slots=1",
        "family=mma loader=async split_k=2 reduce_pass=true",
    ],
)
def test_more_than_2_to_the_32_outputs(tiletune, keys):
    (case,) = tiletune.json(
        "selftest",
        "65600x65544x128",
        "block=128,128,64",
        "cluster=1,1",
        *keys.split(),
        "--count",
        1,
    )
    assert case["problem"]["m"] * case["problem"]["n"] > 2**32
    assert case["outcome"] == "ok"


def test_fp8_with_one_long_k_tile(tiletune):
    """ptxas 13.0 miscompiles these if it can tell that the main loop runs once."""
    keys = ["block=96,128,512", "instr_shape=64,48,32", "warps_per_cta=8,1", "swap=true"]
    tiletune("selftest", "50x200x400", "--dtype", "e5m2", *keys, "--count", 10)


def count_bad_accesses(program, *args, env):
    if not shutil.which("compute-sanitizer"):
        pytest.skip("compute-sanitizer is not on PATH")
    result = subprocess.run(
        ["compute-sanitizer", "--target-processes", "all", program, "selftest", *args],
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, **env},
        timeout=300,
        check=False,
    )
    return int(re.search(r"ERROR SUMMARY: (\d+) error", result.stdout)[1]), result.stdout


def test_sanitizer_finds_no_bad_access(tiletune):
    errors, output = count_bad_accesses(tiletune.program, "--count=200", "--seed=2", env={})
    assert errors == 0, output
    assert "200 passed, 0 failed" in output


def test_sanitizer_sees_into_the_worker(tiletune):
    planted = tiletune.tool("tiletune_planted").program
    env = {"PLANTED_FAULT": "fault", "PLANTED_IN": "family=wgmma"}
    errors, output = count_bad_accesses(planted, "family=wgmma", "--count=1", env=env)
    assert errors > 0
    assert "Invalid __global__ write" in output
