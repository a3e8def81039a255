"""The main job, end to end."""

import json
import os
from pathlib import Path

import pytest

SHAPES = ["16x1024x1024", "200x328x520"]


def test_tune_query_export_bench(tiletune):
    tuned = tiletune.json("tune", *SHAPES, "--effort", "quick")
    assert all(row["source"] == "measured" and 0 < row["trials"] <= 16 for row in tuned)
    assert tiletune.json("query", *SHAPES) == tuned
    assert all(row["config"] in [r["config"] for r in tuned] for row in tiletune.json("query"))
    assert json.loads(tiletune("export").stdout)["schema_version"] == 1

    trials = tiletune.json("query", "--trials")
    assert tiletune.json("tune", *SHAPES, "--effort", "quick") == tuned
    for timing in ("chained", "separated", "hot"):
        timed = tiletune.json("bench", *SHAPES, "--timing", timing)
        assert [row["config"] for row in timed] == [row["config"] for row in tuned]
        assert all(row["time_us"] > 0 for row in timed)
    assert tiletune.json("query", "--trials") == trials

    extended = tiletune.json("tune", SHAPES[0])
    assert extended[0]["trials"] > tuned[0]["trials"]


@pytest.mark.parametrize(
    "options",
    [
        "--batch 3 --epilogue alpha+beta+bias+gelu",
        "--dtype e4m3 --epilogue scale+bias+relu",
        "--dtype e4m3 --epilogue row_scale+column_scale",
        "--dtype f32 --epilogue alpha+beta+bias",
        "--dtype f64 --epilogue alpha+beta",
    ],
)
def test_the_vendor_means_the_same_by_an_epilogue(tiletune, options):
    """It has a time only if it passes our verification."""
    (row,) = tiletune.json("tune", SHAPES[0], *options.split(), "--max-candidates", 2)
    assert row["vendor_us"] > 0


def test_every_call_of_a_real_log_gets_a_winner(tiletune):
    if "TILETUNE_TEST_DATA" not in os.environ:
        pytest.skip("needs TILETUNE_TEST_DATA")
    log = Path(os.environ["TILETUNE_TEST_DATA"], "workloads/samples/recorded-h100/cublaslt.log")
    rows = tiletune.json("tune", log, "--effort", "quick")
    assert len(rows) == len(tiletune.json("shapes", log)) == 20
    assert {row["source"] for row in rows} == {"measured"}


def test_the_vendor_library_is_optional(tiletune):
    env = {"TILETUNE_CUBLASLT": "none"}
    (row,) = tiletune.json("tune", SHAPES[0], "--max-candidates", 2, env=env)
    assert row["trials"] == 2
    assert "vendor_us" not in row


def test_problems_without_a_kernel_do_not_stop_the_run(tiletune, tmp_path):
    workload = tmp_path / "shapes.csv"
    workload.write_text("m,n,k,dtype\n64,64,64,s4\n400000,400000,64,bf16\n64,64,63,bf16\n")
    nibbles, huge, fine = tiletune.json("tune", workload, "--max-candidates", 2, status=1)
    assert "not generated yet" in nibbles["reason"]
    assert "larger than the GPU's memory" in huge["reason"]
    assert fine["time_us"] > 0
