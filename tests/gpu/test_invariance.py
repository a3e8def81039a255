"""--batch-invariant, judged from outside: by the bytes that the exported winners compute."""

import json
import random
import subprocess

import pytest

ROWS = [1, 2, 17, 33, 128, 257, 1024]
SIDE = 2048
BYTES = {"e4m3": 1, "bf16": 2, "tf32": 4, "f32": 4, "f64": 8}
NO_VENDOR = {"TILETUNE_CUBLASLT": "none"}


def random_rows(count, size):
    """Floats of either sign and below 2, with random significands."""
    data = bytearray(random.Random(count).randbytes(count * SIDE * size))
    top_byte = bytes(b & 0xBF if size == 1 else b & 0x81 | 0x3E for b in range(256))
    data[size - 1 :: size] = data[size - 1 :: size].translate(top_byte)
    return bytes(data)


def last_rows(tiletune, rows, dtype, out, invariant):
    """For each M, the product of A's last M rows, so that a row's place changes too."""
    tiletune("export", "--format", "bundle", "-o", "bundle")
    a, b = random_rows(max(rows), BYTES[dtype]), random_rows(SIDE, BYTES[dtype])
    program = [tiletune.tool("apply_bundle").program, tiletune.folder / "bundle"]
    fields = ["dtype", dtype, "out", out, "batch_invariant", str(invariant)]
    return [
        subprocess.check_output(
            [*program, f"{m}x{SIDE}x{SIDE}", *fields], input=a[-m * SIDE * BYTES[dtype] :] + b
        )
        for m in rows
    ]


@pytest.mark.parametrize(
    ("dtype", "out", "effort"),
    [
        ("bf16", "bf16", "default"),
        ("bf16", "f32", "quick"),
        ("e4m3", "f32", "quick"),
        ("tf32", "f32", "quick"),
        ("f32", "f32", "quick"),
        ("f64", "f64", "quick"),
    ],
)
def test_a_row_has_the_same_bits_for_every_m(tiletune, dtype, out, effort):
    options = ["--batch-invariant", "--dtype", dtype, "--out", out, "--effort", effort]
    for rows in (ROWS[0::2], ROWS[1::2]):  # runs that know nothing of each other's search
        tiletune("tune", *(f"{m}x{SIDE}x{SIDE}" for m in rows), *options, env=NO_VENDOR)
    assert len({json.dumps(row["config"]) for row in tiletune.json("query")}) > 1
    assert "other-order" not in {row.get("outcome") for row in tiletune.json("query", "--trials")}

    results = last_rows(tiletune, ROWS, dtype, out, invariant=True)
    assert [len(result) for result in results] == [m * SIDE * BYTES[out] for m in ROWS]
    assert len(set(results[0])) > 200, "the result is not random"
    assert [results[-1].endswith(result) for result in results] == [True] * len(ROWS)


def test_another_order_gives_other_bits(tiletune):
    for m, parts in ((1, 2), (2, 1)):
        keys = ["--set", f"split_k={parts}", "--max-candidates", 1]
        tiletune("tune", f"{m}x{SIDE}x{SIDE}", "--out", "f32", *keys, env=NO_VENDOR)
    one, two = last_rows(tiletune, [1, 2], "bf16", "f32", invariant=False)
    assert not two.endswith(one)


@pytest.mark.parametrize("dtype", BYTES)
def test_all_admitted_configs_agree(tiletune, dtype):
    """Each is compared with the standard kernel, so this tests the rule against the hardware."""
    for options in ("--layout nt", "--layout tn --epilogue alpha+row_scale+beta+bias+relu"):
        shapes = ["3x520x1101", "200x520x1104", "--dtype", dtype, *options.split()]
        tiletune("selftest", *shapes, "--batch-invariant", "--count", 30)


@pytest.mark.parametrize("dtype", BYTES)
def test_verification_catches_another_order(tiletune, dtype):
    # wgmma's partial sums of fp8 are so short that they add up exactly, however K is split.
    keys = "stages=2 group_m=4 " + ("family=simt" if dtype == "e4m3" else "split_k=2")
    command = ["selftest", "2x256x2048", "--dtype", dtype, "--batch-invariant", *keys.split()]
    env = {"PLANTED_FAULT": "any-order", "PLANTED_IN": keys}
    rows = tiletune.tool("tiletune_planted").json(*command, "--count", 5, env=env, status=1)
    assert [row["outcome"] for row in rows] == ["other-order"] * 5
