"""Answers for problems that were never tuned, and the range of M that a winner is verified for."""

from typing import Any

import pytest
from conftest import Tiletune
from machine import Machine

COMMON = (
    "family=wgmma tiles_per_warp=1,1 swizzle=128 stages=4 cluster=1,1 split_k=1 group_m=1 "
    "warps_per_cta=8,1"
)
NARROW = f"{COMMON} instr_shape=64,128,16 block=128,128,64"
WIDE = f"{COMMON} instr_shape=64,256,16 block=128,256,64"


@pytest.fixture
def tuned(tiletune: Tiletune) -> Tiletune:
    tiletune.seed("512x4096x4096", winner=[NARROW, 28.0, 29.0])
    tiletune.seed("1024x4096x4096", winner=[WIDE, 52.0, 53.0])
    return tiletune


def nearest(tiletune: Tiletune, *args: object) -> Any:
    (row,) = tiletune.json("query", "--nearest", *args)
    return row


def test_a_tuned_problem_keeps_its_winner(tuned: Tiletune) -> None:
    assert [nearest(tuned, "512x4096x4096")] == tuned.json("query", "512x4096x4096")


def test_a_borrowed_winner_names_its_origin(tuned: Tiletune) -> None:
    row = nearest(tuned, "500x4096x4096")
    assert (row["source"], row["problem"]["m"]) == ("nearest", 500)
    assert row["origin"]["problem"]["m"] == 512
    assert row["time_us"] == pytest.approx(28, rel=0.02)
    assert "vendor_us" not in row
    line = tuned("query", "500x4096x4096", "--nearest").stdout
    assert "nearest: 512x4096x4096 bf16 nt" in line


def test_the_best_neighbour_need_not_be_the_closest(tuned: Tiletune) -> None:
    """Wide tiles would need two waves for 1,536 rows, and narrow ones three of half the length."""
    assert nearest(tuned, "1536x4096x4096")["origin"]["problem"]["m"] == 512
    assert nearest(tuned, "1000x4096x4096")["origin"]["problem"]["m"] == 1024


def test_a_block_that_covers_m_badly_is_refitted(tiletune: Tiletune) -> None:
    swapped = f"{NARROW} swap=true"
    tiletune.seed("512x4096x4096", winner=[swapped, 28.0])
    winner, row = nearest(tiletune, "512x4096x4096"), nearest(tiletune, "640x4096x4096")
    assert (row["origin"]["refitted"], row["config"]["block"]) == (True, [160, 128, 64])
    assert "refitted" in row["note"]
    changed = {key for key, value in row["config"].items() if value != winner["config"][key]}
    assert changed <= {"block", "instr_shape", "tiles_per_warp", "stages", "store_slots"}
    assert nearest(tiletune, "500x4096x4096")["config"] == winner["config"]


def test_a_winner_that_is_invalid_for_the_shape_is_passed_over(tiletune: Tiletune) -> None:
    tiletune.seed("128x128x256", winner=[NARROW.replace("split_k=1", "split_k=4"), 2.0])
    assert nearest(tiletune, "128x128x200")["source"] == "nearest"
    assert nearest(tiletune, "128x128x128")["source"] == "estimated"


def test_another_timing_regime_is_named(tuned: Tiletune) -> None:
    row = nearest(tuned, "512x4096x4096", "--timing", "hot")
    assert (row["timing"], row["origin"]["timing"]) == ("hot", "chained")


def test_a_problems_own_winner_comes_first(tuned: Tiletune) -> None:
    tuned.seed("500x4096x4096", timing="separated", winner=[NARROW, 33.0])
    tuned.seed("500x4096x4096", timing="hot", winner=[NARROW, 20.0])
    row = nearest(tuned, "500x4096x4096")
    assert (row["origin"]["problem"]["m"], row["time_us"]) == (500, 33)


def test_more_rows_are_never_promised_in_less_time(tuned: Tiletune) -> None:
    for m, us in (64, 40.0), (400, 30.0):
        tuned.seed(f"{m}x4096x4096", winner=[NARROW, us])
    row = nearest(tuned, "500x4096x4096")
    assert (row["origin"]["problem"]["m"], row["time_us"]) == (512, 30)


def test_a_stale_winner_lends_a_stale_answer(tuned: Tiletune) -> None:
    assert not nearest(tuned, "500x4096x4096")["stale"]
    tuned.seed("8x8x8", run=2, driver="600", winner=[NARROW, 2.0])
    assert nearest(tuned, "500x4096x4096")["stale"]


@pytest.mark.parametrize("args", ["512x256x256", "512x4096x4096 --dtype s8"])
def test_without_a_neighbour_the_model_answers(tuned: Tiletune, args: str) -> None:
    row = nearest(tuned, *args.split())
    assert (row["source"], "origin" in row) == ("estimated", False)
    first_choice = tuned("emit", *args.split(), "--target", "sm_90").stderr.splitlines()[0]
    assert (
        first_choice.removeprefix("config: ") in tuned("query", "--nearest", *args.split()).stdout
    )


def test_a_problem_without_any_kernel(tuned: Tiletune) -> None:
    said = tuned("query", "64x64x64", "--dtype", "b1", "--nearest", status=1).stderr
    assert said.startswith("tiletune: 64x64x64 b1")


PINS = "family=wgmma block=64,64,64 cluster=2,1"
TUNE = ("tune", "100x512x512", "--max-candidates", 1, "--set", PINS)


def test_the_range_ends_past_a_tile_edge(tiletune: Tiletune) -> None:
    assert Machine(tiletune).json(*TUNE)[0]["verified_m"] == 7 * 128 + 1
    assert tiletune.json("query")[0]["verified_m"] == 7 * 128 + 1


@pytest.mark.parametrize("m", [1, 63, 65, 127, 128, 129, 895, 897])
def test_a_winner_that_fails_for_another_m_has_no_range(tiletune: Tiletune, m: int) -> None:
    said = Machine(tiletune, wrong_m=str(m))(*TUNE).stderr
    assert f"serves no other M, since it fails for M = {m}:" in said
    assert "verified_m" not in tiletune.json("query")[0]


def test_a_transposed_a_has_no_range(tiletune: Tiletune) -> None:
    assert "verified_m" not in Machine(tiletune).json(*TUNE, "--layout", "tn")[0]
