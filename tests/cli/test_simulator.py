"""The whole pipeline, on a simulated GPU."""

import json
import signal
import subprocess
from typing import Any

import pytest
from conftest import Tiletune

SIM = ("--device", "sim:sm_90")
QUICK = (*SIM, "--effort", "quick")
SMALL = "40x72x200"
LINEAR_STEPS = "alpha+scale+row_scale+column_scale+beta+bias+out_scale"
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def trials(tiletune: Tiletune, *problem: object) -> Any:
    return tiletune.json("query", *problem, "--trials", *SIM, status=None)


def test_devices_lists_the_simulator_even_without_a_gpu(tiletune: Tiletune) -> None:
    result = tiletune("devices", "--json", env=NO_GPU)
    rows = {row["device"]: row for row in json.loads(result.stdout)}
    assert all(row["simulated"] for row in rows.values())
    assert rows["sim:sm_90"]["target"] == "sm_90"
    assert "no GPU" in result.stderr


def test_the_simulator_is_never_the_default(tiletune: Tiletune) -> None:
    assert "--device sim:sm_90" in tiletune.error("tune", SMALL, status=3, env=NO_GPU)


def test_an_unknown_target_is_refused(tiletune: Tiletune) -> None:
    assert "sm_90" in tiletune.error("tune", SMALL, "--device", "sim:sm_9", status=2)


@pytest.mark.parametrize(
    "sample",
    [
        "--seed 1",  # with random problems
        "--seed 2 200x133x328 --ldc 144 --layout nt --dtype bf16",
        "--seed 3 7x264x520 --layout nn --dtype f16",
        "--seed 4 136x72x97 --layout tn --dtype bf16",
        "--seed 5 328x19x200 --ldc 40 --layout tt --dtype f16",
        "--seed 6 130x77x301 --dtype bf16",  # no matrix has aligned rows
        "--seed 7 72x136x400 --layout nn --dtype e4m3,e5m2",
        "--seed 8 72x50x272 --dtype u8,s8",
        "--seed 9 136x40x70 --layout tn --dtype tf32",
        f"--seed 10 70x77x150 --batch 2 --layout tn --epilogue {LINEAR_STEPS}+gelu",
        "--seed 11 40x136x200 --batch 3 --layout nn --dtype s8 --out f16 --epilogue row_scale+bias",
    ],
)
def test_a_sample_of_the_space_verifies(tiletune: Tiletune, sample: str) -> None:
    rows = tiletune.json("selftest", *sample.split(), *SIM, "--count", 4)
    assert [(row["outcome"], row.get("reason")) for row in rows] == [("ok", None)] * 4


@pytest.mark.parametrize(
    ("fault", "steps"),
    [
        *((f"without-{step}", f"{LINEAR_STEPS}+gelu") for step in LINEAR_STEPS.split("+")),
        *((f"without-{step}", step) for step in ("relu", "gelu", "silu")),
        ("silu-for-gelu", "gelu"),
    ],
)
def test_a_kernel_with_another_epilogue_fails(tiletune: Tiletune, fault: str, steps: str) -> None:
    command = ["selftest", "24x40x32", "--epilogue", steps, *SIM, "--count", 1]
    (row,) = tiletune.tool("tiletune_planted").json(
        *command, env={"PLANTED_FAULT": fault}, status=1
    )
    assert row["outcome"] == "wrong"


@pytest.mark.parametrize(("fault", "dtype"), [("tf32-for-f32", "f32"), ("f32-for-f64", "f64")])
@pytest.mark.parametrize("shape", ["16x16x8", "16x16x4000"])
def test_narrower_arithmetic_fails(tiletune: Tiletune, shape: str, fault: str, dtype: str) -> None:
    """The sound kernel has the order that is least accurate: one chain."""
    keys = "family=simt instr_shape=4,8,1 warps_per_cta=2,2 block=16,16,16 split_k=1"
    command = ["selftest", shape, "--dtype", dtype, *keys.split(), *SIM, "--count", 1]
    tiletune(*command)
    (row,) = tiletune.tool("tiletune_planted").json(
        *command, env={"PLANTED_FAULT": fault}, status=1
    )
    assert row["outcome"] == "inaccurate"


def test_all_configs_give_one_digest_for_a_problem(tiletune: Tiletune) -> None:
    rows = tiletune.json("selftest", SMALL, "41x72x200", *SIM, "--count", 6)
    assert len({json.dumps(row["config"]) for row in rows}) == 6
    assert len({row["digest"] for row in rows[0::2]}) == 1
    assert len({row["digest"] for row in rows}) == 2


def test_tune_query_and_export(tiletune: Tiletune) -> None:
    result = tiletune("tune", SMALL, *QUICK, "--json")
    (tuned,) = json.loads(result.stdout)
    assert "cut-down" not in result.stderr
    assert tuned["source"] == "estimated"
    assert tuned["time_us"] == min(row["time_us"] for row in trials(tiletune, SMALL))

    (queried,) = tiletune.json("query", SMALL, *SIM)
    assert (queried["config"], queried["source"]) == (tuned["config"], "estimated")
    table = json.loads(tiletune("export", *SIM).stdout)
    assert table["device"]["simulated"]
    assert [row["config"] for row in table["entries"]] == [tuned["config"]]
    assert "sim:sm_90" in tiletune.error("query", SMALL, status=1)


def test_a_large_problem_is_cut_down_and_says_so(tiletune: Tiletune) -> None:
    result = tiletune("tune", "9x20008x30008", *SIM, "--max-candidates", 1, "--json")
    (row,) = json.loads(result.stdout)
    assert "cut-down" in result.stderr
    assert row["problem"]["k"] == 30008
    assert row["time_us"] > 20008 * 30008 * 2 / 3.4e6  # the time to read the real B


def test_tuning_needs_no_assembler(tiletune: Tiletune) -> None:
    (row,) = tiletune.json("tune", SMALL, *QUICK, env={"PATH": str(tiletune.folder)})
    assert row["time_us"] > 0


def test_more_effort_extends_and_the_same_repeats_nothing(tiletune: Tiletune) -> None:
    tiletune("tune", SMALL, *QUICK)
    first = trials(tiletune, SMALL)
    # Any kernel that this program built would fail.
    tiletune.tool("tiletune_planted")("tune", SMALL, *QUICK, env={"PLANTED_FAULT": "half-output"})
    assert trials(tiletune, SMALL) == first

    tiletune("tune", SMALL, *SIM)
    configs = [row["config"] for row in trials(tiletune, SMALL)]
    assert len(configs) > len(first)
    assert all(row["config"] in configs for row in first)


def test_a_killed_run_resumes(tiletune: Tiletune) -> None:
    shapes = [f"{m}x72x200" for m in range(1, 9)]
    command = ["tune", *shapes, *QUICK, "--jobs", "1"]
    with subprocess.Popen(
        [tiletune.program, *command], env=tiletune.env, stderr=subprocess.PIPE, encoding="utf-8"
    ) as run:
        assert run.stderr is not None
        assert "[1/8" in run.stderr.readline()
        run.kill()
    assert run.returncode == -signal.SIGKILL
    stored = tiletune.json("query", *SIM)
    assert stored

    rows = tiletune.json(*command)
    assert [row["trials"] for row in rows] == [2] * len(shapes)
    assert len(tiletune.json("query", *SIM)) == len(shapes)


@pytest.mark.parametrize(
    ("fault", "outcome", "reason"),
    [
        ("half-output", "wrong", "outputs are wrong"),
        ("short-k", "wrong", "outputs are wrong"),
        ("out-of-bounds", "out-of-bounds", "outside the output"),
        ("no-wait", "fault", "griddepcontrol.wait must come first"),
    ],
)
@pytest.mark.parametrize("shape", [SMALL, "40x20000x30008"])
def test_a_faulty_kernel_never_wins(
    tiletune: Tiletune, shape: str, fault: str, outcome: str, reason: str
) -> None:
    pins = ("--set", "block=64,64,64", "--set", "split_k=1", "--set", "store_slots=0")
    tiletune.tool("tiletune_planted")(
        "tune", shape, *SIM, *pins, "--max-candidates", 1, env={"PLANTED_FAULT": fault}, status=1
    )
    (trial,) = trials(tiletune, shape)
    assert trial["outcome"] == outcome
    assert reason in trial["reason"]
