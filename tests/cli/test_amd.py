"""The commands on AMD's simulated targets."""

import json

import pytest
from conftest import Tiletune

TARGETS = ["gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1200", "gfx1250"]
EMIT = ("emit", "256x256x256", "--target", "gfx1200", "family=wmma", "block=64,64,32")


@pytest.mark.parametrize("target", TARGETS)
def test_a_problem_is_tuned_queried_and_exported(tiletune: Tiletune, target: str) -> None:
    device = ("--device", f"sim:{target}")
    shape = "128x192x128"
    tiletune("tune", shape, "--effort", "quick", *device)
    (row,) = tiletune.json("query", shape, *device)
    assert row["source"] == "estimated"
    assert row["config"]["family"] == ("mfma" if target.startswith("gfx9") else "wmma")
    table = json.dumps(json.loads(tiletune("export", *device).stdout))
    assert json.dumps(row["config"]) in table


def test_gfx11s_inexact_sums_pass_and_a_lost_term_does_not(tiletune: Tiletune) -> None:
    problem = ("32x32x65", "--out", "f32", "--epilogue", "row_scale+column_scale+out_scale")
    keys = ("family=wmma", "block=32,32,32", "split_k=1")
    command = ("selftest", *problem, *keys, "--device", "sim:gfx1100", "--count", 1)
    tiletune(*command)
    planted = tiletune.tool("tiletune_planted")
    (row,) = planted.json(*command, env={"PLANTED_FAULT": "short-k"}, status=1)
    assert row["outcome"] == "wrong"


def test_the_first_choice_for_transposed_operands_does_not_spill(tiletune: Tiletune) -> None:
    problem = ("4096x4096x4096", "--layout", "tn", "--target", "gfx1100")
    assert ".vgpr_spill_count: 0" in tiletune("emit", *problem, "--as", "asm").stdout


def test_more_waves_than_a_simd_holds_are_refused(tiletune: Tiletune) -> None:
    emit = ("emit", "64x64x64", "--target", "gfx942", "waves_per_simd=9")
    assert "at most 8 waves" in tiletune.error(*emit, status=1)


def test_bases_spell_the_same_kernel_as_counts(tiletune: Tiletune) -> None:
    counts = tiletune(*EMIT, "warps_per_cta=2,2", "tiles_per_warp=1,2")
    for words in (["reg_bases=[[0,1]]", "warp_bases=[[0,2],[1,0]]"], ["warp_bases=[[0,2],[1,0]]"]):
        assert tiletune(*EMIT, *words).stdout == counts.stdout


@pytest.mark.parametrize(
    "words",
    [
        ["warp_bases=[[1,1]]"],
        ["warp_bases=[[1,0],[0,1]]"],
        ["warp_bases=2"],
        ["reg_bases=[[0,2]]"],
        ["reg_bases=[[0,1]]", "warp_bases=[[0,1]]"],
        ["warp_bases=[[0,1]]", "reg_bases=[[0,1]]"],
    ],
)
def test_bases_that_no_kernel_has_are_refused(tiletune: Tiletune, words: list[str]) -> None:
    assert "kernels take bases that" in tiletune.error(*EMIT, *words, status=2)


def test_fp8_is_the_targets_own(tiletune: Tiletune) -> None:
    emit = ("emit", "64x64x64", "--target", "gfx942", "--as", "asm", "--dtype")
    assert "_fp8_fp8" in tiletune(*emit, "fp8").stdout
    assert "its fp8 is e4m3fnuz" in tiletune.error(*emit, "e4m3", status=1)
    options = ("--dtype", "fp8", "--device", "sim:gfx942")
    tiletune("tune", "16x16x64", "--effort", "quick", *options)
    for named in (["16x16x64"], []):
        assert tiletune.json("query", *named, *options)[0]["problem"]["dtype"] == "e4m3fnuz"
