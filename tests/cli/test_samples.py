"""Files that real programs wrote, from $TILETUNE_TEST_DATA."""

import json
import os
import re
from collections import Counter
from pathlib import Path
from typing import Any

import pytest
from conftest import Tiletune
from reading import read

SAMPLES = Path(os.environ.get("TILETUNE_TEST_DATA", "/nonexistent")) / "workloads/samples"

pytestmark = pytest.mark.skipif(
    not SAMPLES.is_dir(), reason="the sample workloads are not in $TILETUNE_TEST_DATA"
)

Product = tuple[int, int, int, int, str, str, int, int, str]
FIELDS = ("m", "n", "k", "batch", "dtype", "layout", "lda", "ldb", "epilogue")


def as_recorded(call: dict[str, Any]) -> Product:
    """The problem for a row-major call as PyTorch saw it."""
    dtype = {"float32": "f32", "bfloat16": "bf16", "float8_e4m3fn": "e4m3"}[call["dtype"]]
    epilogue = {"addmm": "bias", "_scaled_mm": "scale"}.get(call["op"], "none")
    layout, lds = "", []
    for strides, columns in (call["a_strides"], call["k"]), (call["b_strides"], call["n"]):
        down, across = strides[-2:]
        layout += "t" if across > 1 else "n"
        lds.append(max(down, across) or columns)  # a broadcast operand was copied
    return (call["m"], call["n"], call["k"], call["batch"], dtype, layout, *lds, epilogue)


def as_read(tiletune: Tiletune, name: str) -> Counter[Product]:
    rows = tiletune.json("shapes", SAMPLES / name)
    return Counter({tuple(row["problem"][key] for key in FIELDS): row["weight"] for row in rows})


def test_logs_give_the_calls_that_pytorch_made(tiletune: Tiletune) -> None:
    lines = (SAMPLES / "recorded-h100/calls.jsonl").read_text().splitlines()
    calls = Counter(as_recorded(json.loads(line)) for line in lines)
    assert as_read(tiletune, "recorded-h100/cublaslt.log") == calls
    distinct = Counter({call for call in calls if "e4m3" not in call})
    assert as_read(tiletune, "recorded-h100/tunableop_untuned0.csv") == distinct


def test_a_model_gives_the_shapes_that_its_server_logged(tiletune: Tiletune) -> None:
    def shapes(*args: object) -> set[tuple[int, ...]]:
        rows = tiletune.json("shapes", *args)
        return {tuple(row["problem"][key] for key in "mnk") for row in rows}

    model = shapes(SAMPLES / "hf-config/Qwen--Qwen3-32B_config.json", "--tokens=1,8,4000", "--tp=8")
    logged = shapes(SAMPLES / "hipblaslt/Qwen3-32B_hipblaslt.log")
    assert logged == model - {(8, 18992, 5120), (4000, 18992, 5120)}


def sizes_in(line: str) -> tuple[int, ...] | None:
    """M, N and K, found without regard for the rest of the line."""
    for pattern in (
        r",[nt]{2}_(\d+)_(\d+)_(\d+)",
        r"-m (\d+) -n (\d+) -k (\d+)",
        r"M: (\d+), N: (\d+), K: (\d+)",
    ):
        if match := re.search(pattern, line):
            return int(match[2]), int(match[1]), int(match[3])
    match = re.match(r"(?:\d+, *)?(\d+), *(\d+), *(\d+)\b", line)
    return tuple(map(int, match.groups())) if match else None


@pytest.mark.parametrize("folder", ["tunableop", "hipblaslt", "rocblas", "aiter-untuned"])
def test_every_line_counts(tiletune: Tiletune, folder: str) -> None:
    paths = sorted((SAMPLES / folder).iterdir())
    expected: Counter[tuple[int, ...]] = Counter()
    for line in (line for path in paths for line in path.read_text().splitlines()):
        if sizes := sizes_in(line):
            count = re.search(r"call_count: (\d+)", line)
            expected[sizes] += int(count[1]) if count else 1
    found: Counter[tuple[int, ...]] = Counter()
    for row in tiletune.json("shapes", *paths):
        found[tuple(row["problem"][key] for key in "mnk")] += row["weight"]
    assert expected
    assert found == expected


def test_a_vision_model_with_experts(tiletune: Tiletune) -> None:
    path = SAMPLES / "hf-config/Qwen--Qwen3-VL-30B-A3B-Instruct_config.json"
    reading = read(tiletune, path, "--tokens", 2)
    assert reading.rows == [
        "qkv 2x5120x2048 bf16 nt 48",
        "o 2x2048x4096 bf16 nt 48",
        "router 2x128x2048 bf16 nt 48",
        "lm_head 2x151936x2048 bf16 nt 1",
    ]
    assert reading.left_out["grouped experts in expert_gate_up (n=1536 k=2048)"] == 48


def test_deepseek(tiletune: Tiletune) -> None:
    path = SAMPLES / "hf-config/deepseek-ai--DeepSeek-V3_config.json"
    reading = read(tiletune, path, "--tokens", 1, "--tp", 8)
    assert reading.rows == ["router 1x256x7168 bf16 nt 58", "lm_head 1x16160x7168 bf16 nt 1"]
    assert reading.left_out["block-scaled fp8 in qkv_a (n=2112 k=7168)"] == 61
    assert reading.left_out["block-scaled fp8 in down (n=7168 k=2304)"] == 3
