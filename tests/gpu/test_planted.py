"""Kernels with planted faults are recorded with their reason, and never win."""

import pytest

# These leave two configs: the fault goes into the one without `swap`.
KEYS = (
    "instr_shape=64,64,16 warps_per_cta=4,1 tiles_per_warp=1,1 block=64,64,64 swizzle=128 stages=4 "
    "cluster=1,1 group_m=1 pingpong=0 store_slots=0 prefetch=0 trigger=0 reduce_pass=0"
)


@pytest.mark.parametrize(
    ("fault", "split_k", "outcome", "reason"),
    [
        ("half-output", 1, "wrong", "32768 of 65536 outputs are wrong"),
        ("short-k", 1, "wrong", "outputs are wrong"),
        ("out-of-bounds", 1, "out-of-bounds", "bytes outside the output"),
        ("bf16-sums", 2, "inaccurate", "RMS error"),
        ("no-wait", 1, "early-read", "writes its inputs late"),
        ("fault", 1, "fault", "illegal memory access"),
        ("spin", 1, "timeout", "time limit of 0.5 s"),
        ("compiler-abort", 1, "not-built", "the compiler"),
    ],
)
def test_fault_is_recorded_and_the_run_goes_on(tiletune, fault, split_k, outcome, reason):
    command = ["tune", "256x256x4096", "--effort", "exhaustive", "--timeout", "0.5"]
    command += ["--set", f"{KEYS} split_k={split_k}"]
    env = {"PLANTED_FAULT": fault, "PLANTED_IN": "swap=0", "TILETUNE_CUBLASLT": "none"}
    (winner,) = tiletune.tool("tiletune_planted").json(*command, env=env)
    assert winner["config"]["swap"]

    (planted,) = [row for row in tiletune.json("query", "--trials") if not row["config"]["swap"]]
    assert planted["outcome"] == outcome
    assert reason in planted["reason"]


@pytest.mark.parametrize(("fault", "dtype"), [("tf32-for-f32", "f32"), ("f32-for-f64", "f64")])
@pytest.mark.parametrize("k", [8, 4096, 1_000_000])
def test_narrower_arithmetic_fails(tiletune, fault, dtype, k):
    """The sound kernels have the order that is least accurate: one chain."""
    keys = ["family=simt", "instr_shape=4,8,1", "split_k=1"]
    command = ["selftest", f"64x64x{k}", "--dtype", dtype, *keys, "--count", 3]
    tiletune(*command)
    rows = tiletune.tool("tiletune_planted").json(*command, env={"PLANTED_FAULT": fault}, status=1)
    assert [row["outcome"] for row in rows] == ["inaccurate"] * 3
