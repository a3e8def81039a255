"""--batch-invariant, on a simulated GPU."""

import json
from pathlib import Path

import pytest
from conftest import ROOT, Tiletune

SIM = ("--device", "sim:sm_90")
FLAG = "--batch-invariant"


def flags(rows: list[dict[str, dict[str, object]]]) -> list[object]:
    return [row["problem"].get("batch_invariant", False) for row in rows]


@pytest.mark.parametrize(
    "source",
    ["8x8x8", "csv/shapes.csv", "cublaslt/trace.log", "model/dense.json --tokens 1"],
)
def test_the_option_reaches_every_kind_of_workload(tiletune: Tiletune, source: str) -> None:
    first, *options = source.split()
    problems = [ROOT / "tests/workloads" / first if "/" in first else first, *options]
    assert set(flags(tiletune.json("shapes", *problems, FLAG))) == {True}
    assert set(flags(tiletune.json("shapes", *problems))) == {False}


def test_a_column_overrides_the_option(tiletune: Tiletune, tmp_path: Path) -> None:
    sheet = tmp_path / "shapes.csv"
    sheet.write_text("m,n,k,batch_invariant\n1,8,8,FALSE\n2,8,8,\n3,8,8,1\n")
    assert flags(tiletune.json("shapes", sheet, FLAG)) == [False, True, True]
    assert "give true or false" in tiletune.error("shapes", "8x8x8", f"{FLAG}=maybe", status=2)


def test_it_is_part_of_the_key(tiletune: Tiletune) -> None:
    shape = "3x64x1024"
    tune = ("tune", shape, *SIM, "--max-candidates", 1)
    (free,) = tiletune.json(*tune, "--set", "split_k=2")
    assert "batch_invariant=false instead of batch_invariant=true" in tiletune.error(
        "query", shape, FLAG, *SIM, status=1
    )
    (borrowed,) = tiletune.json("query", shape, FLAG, "--nearest", *SIM)
    assert borrowed["config"]["split_k"] == 1

    (bound,) = tiletune.json(*tune, FLAG)
    assert bound["config"]["split_k"] == 1
    assert flags(tiletune.json("query", *SIM)) == [False, True]
    assert flags(tiletune.json("query", f"{FLAG}=false", *SIM)) == [False]
    assert flags(json.loads(tiletune("export", FLAG, *SIM).stdout)["entries"]) == [True]
    assert tiletune.json("bench", shape, FLAG, *SIM)[0]["config"] == bound["config"]

    tiletune("db", "forget", shape, FLAG, *SIM)
    assert [row["config"] for row in tiletune.json("query", *SIM)] == [free["config"]]


@pytest.mark.parametrize(
    "words",
    [
        "--target sm_90 split_k=2",
        "--target sm_90 family=mma",
        "--target sm_90 --dtype e4m3 block=64,64,64",
        "--target sm_80 instr_shape=16,8,8",
        "--target sm_80 --dtype f32 instr_shape=1,1,32",
        "--target sm_120 --dtype tf32 loader=async",
    ],
)
def test_another_order_is_refused(tiletune: Tiletune, words: str) -> None:
    command = ["emit", "3x64x1024", FLAG, *words.split()]
    assert "rule batch-invariance" in tiletune.error(*command, status=1)


def test_integers_may_have_any_order(tiletune: Tiletune) -> None:
    tiletune("emit", "3x64x1024", FLAG, "--target", "sm_90", "--dtype", "s8", "split_k=2")


OPTIONS = [
    "--dtype e4m3",
    "--dtype tf32 --layout tn --batch 2",
    "--dtype bf16 --epilogue row_scale+beta+bias+gelu",
]


@pytest.mark.parametrize(
    ("target", "options"),
    [
        *zip(["sm_90", "sm_120", "sm_90"], OPTIONS, strict=True),
        ("sm_80", "--dtype f64"),
        ("sm_75", "--dtype f32 --layout nn"),
    ],
)
def test_admitted_configs_give_the_same_bits(tiletune: Tiletune, target: str, options: str) -> None:
    command = ["selftest", "70x50x301", FLAG, *options.split(), "--count", 3]
    tiletune(*command, "--device", f"sim:{target}")


@pytest.mark.parametrize("options", OPTIONS)
def test_the_device_catches_an_order_that_the_rule_misses(tiletune: Tiletune, options: str) -> None:
    keys = "split_k=2 stages=3 group_m=4"
    command = ["selftest", "2x50x1100", FLAG, *options.split(), *keys.split(), *SIM, "--count", 1]
    env = {"PLANTED_FAULT": "any-order", "PLANTED_IN": keys}
    (row,) = tiletune.tool("tiletune_planted").json(*command, env=env, status=1)
    assert row["outcome"] == "other-order"
