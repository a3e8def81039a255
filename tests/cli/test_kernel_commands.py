"""`space` and `emit`, and how the commands that need a GPU refuse."""

import re
import shutil

import pytest

HOPPER = ("--target", "sm_90")
ONE_TILE = ("instr_shape=16,8,8", "warps_per_cta=2,2", "block=32,16,64", "swap=false")
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def test_space_lists_configs_that_have_the_keys(tiletune):
    keys = ["instr_shape=64,128,16", "swizzle=64", "cluster=2,1"]
    result = tiletune("space", "512x512x512", *HOPPER, *keys, "--all")
    lines = result.stdout.splitlines()
    assert len(set(lines)) == len(lines) > 100
    assert all(set(keys) <= set(line.split()) for line in lines)
    layouts = {re.sub(r" (stages|group_m|store_slots|prefetch|trigger)=\d+", "", x) for x in lines}
    assert f"{len(layouts)} valid layouts" in result.stderr
    assert re.search(r"\d+ +registers", result.stderr)


def test_space_ranks_by_the_model(tiletune):
    rows = tiletune.json("space", "16x4096x4096", *HOPPER, "swizzle=128", "--top", 5)
    assert [row["source"] for row in rows] == ["estimated"] * 5
    assert [row["time_us"] for row in rows] == sorted(row["time_us"] for row in rows)


@pytest.mark.parametrize(("form", "text"), [("ir", "define ptx_kernel"), ("asm", ".target sm_90a")])
def test_emit_completes_the_config(tiletune, form, text):
    result = tiletune("emit", "256x256x256", *HOPPER, "instr_shape=64,40,16", "--as", form)
    assert text in result.stdout
    assert "m64n40k16" in result.stdout
    assert "stages=" in result.stderr


def test_emit_writes_a_binary(tiletune):
    if not shutil.which("ptxas"):
        pytest.skip("ptxas is not on PATH")
    tiletune("emit", "256x256x256", *HOPPER, "--as", "binary", "-o", "kernel.cubin")
    assert (tiletune.folder / "kernel.cubin").read_bytes().startswith(b"\x7fELF")


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (["64x64x64"], 2, "--target"),
        (["64x64x64", "--target", "sm_13"], 2, "sm_13"),
        (["64x64x64", "32x32x32", *HOPPER], 2, "one problem"),
        (["64x64x64", *HOPPER, "blok=1"], 2, "unknown key 'blok'"),
        (["64x64x64", *HOPPER, "block=64,64"], 2, "three numbers"),
        (["64x64x64", *HOPPER, "swizzle=48"], 1, "swizzle-mode"),
        (["64x64x64", *HOPPER, "block=256,256,256"], 1, "no valid config"),
        (["64x64x64", "--target", "sm_100", "family=tcgen05"], 1, "not generated yet"),
        (["64x64x64", *HOPPER, "--dtype", "s4"], 1, "s4 are not generated yet"),
        (["64x64x64", *HOPPER, "--dtype", "b1"], 1, "b1 are not generated yet"),
        (["64x64x64", *HOPPER, "--dtype", "f32", "family=mma"], 1, "no mma instruction for"),
        (["64x64x64", *HOPPER, "--dtype", "f64", "--epilogue", "gelu"], 1, "without gelu"),
        (["64x64x64", *HOPPER, "--dtype", "f64", *ONE_TILE], 1, "two instruction tiles"),
        (["64x64x64", "--target", "sm_80", "loader=tma"], 1, "has no loader=tma"),
    ],
)
def test_emit_names_what_is_wrong(tiletune, words, status, cause):
    assert cause in tiletune.error("emit", *words, status=status)


@pytest.mark.parametrize("command", ["tune", "bench", "selftest"])
def test_without_a_gpu(tiletune, command):
    assert "no GPU" in tiletune.error(command, "64x64x64", status=3, env=NO_GPU)


def test_tune_refuses_a_malformed_shape(tiletune):
    assert "64x64" in tiletune.error("tune", "64x64", status=2)
    assert not tiletune.db.exists()


def test_tune_refuses_an_unwritable_database(tiletune):
    (tiletune.folder / "file").touch()
    assert "file/db" in tiletune.error("tune", "64x64x64", "--db", "file/db", status=3)


@pytest.mark.parametrize(
    "option", ["--effort=most", "--timeout=0", "--jobs=0", "--set=stages", "--device=gpu"]
)
def test_tune_refuses_a_bad_option(tiletune, option):
    assert option.split("=")[1] in tiletune.error("tune", "64x64x64", option, status=2)
