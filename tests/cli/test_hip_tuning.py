"""Whole runs on the double of HIP, whose kernels and vendor's libraries really compute."""

import re
import subprocess
import sys

import pytest
from conftest import TOOLS
from judging import find_judge
from rocm import IN_PROCESSOR, MI300X, RADEON, Rocm

ONE = ["--max-candidates", "1"]

# HIP fills these in. Others, such as a hostcall buffer, need what some cards lack.
HARMLESS = (
    r"hidden_(block_count_.|group_size_.|remainder_.|global_offset_.|grid_dims|dynamic_lds_size)"
)


@pytest.fixture
def rocm(tmp_path):
    return Rocm(tmp_path)


def metadata(path, name):
    """A kernel's arguments as (offset, size, kind), its other numbers, and the target."""
    command = [find_judge("llvm-readelf-22", "llvm-readelf"), "--file-header", "--notes", path]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert re.search(r"ABI Version: +3\n", text), "only version 5 suits all of ROCm 6 and 7"
    (kernel,) = [part for part in re.split(r"\n  - ", text) if f" {name}.kd\n" in part]
    found = re.findall(r"\.offset: +(\d+)\s+\.size: +(\d+)\s+\.value_kind: +(\w+)", kernel)
    numbers = {key: int(value) for key, value in re.findall(r"\.(\w+): +(\d+)\n", kernel)}
    target = re.findall(r"amdhsa.target: +amdgcn-amd-amdhsa--(\w+)\n", text)
    return [(int(offset), int(size), kind) for offset, size, kind in found], numbers, *target


def check_launches(rocm, targets):
    """Holds every launch against its code object, and returns the kernels' names."""
    launches = {tuple(words[1:]) for words in rocm.log() if words[0] == "launches"}
    for digest, name, threads, lds_bytes, argument_bytes in launches:
        arguments, numbers, target = metadata(rocm.folder / f"{digest}.co", name)
        explicit = [argument for argument in arguments if not re.fullmatch(HARMLESS, argument[2])]
        assert explicit == [(at, 8, "by_value") for at in range(0, int(argument_bytes), 8)], name
        assert int(threads) <= numbers["max_flat_workgroup_size"]
        assert int(lds_bytes) + numbers["group_segment_fixed_size"] <= 64 * 1024
        assert numbers["private_segment_fixed_size"] == 0
        assert target in targets
    return {name for _, name, *_ in launches}


def test_tuning_verifies_and_times_ours_and_the_vendors(rocm):
    problem = ["40x24x72", "--layout", "tn", "--batch", "2", "--epilogue", "alpha+beta"]
    (row,) = rocm.json("tune", *problem, *ONE, env={"DOUBLE_ROCBLAS_US": "12"})
    assert (row["source"], row["config"]["family"]) == ("measured", "mfma")
    assert row["time_us"] in (10, 20, 30)  # for each pass
    assert row["vendor_us"] == 12
    assert "tiletune_product" in check_launches(rocm, ["gfx942"])
    assert rocm.json("query", *problem, "--device", "hip:0") == [row]


def test_each_kind_of_gpu_is_tuned(rocm):
    rocm.env["DOUBLE_GPUS"] = f"{IN_PROCESSOR} {MI300X} {RADEON}"
    problem = ["24x40x64", "--epilogue", "bias+relu"]
    result = rocm("tune", *problem, *ONE, "--device", "all")
    assert "Leaving out Double of gfx1036: unknown target" in result.stderr
    for target, family in ("gfx942", "mfma"), ("gfx1100", "wmma"):
        (row,) = rocm.json("query", *problem, "--device", target)
        assert (row["config"]["family"], row["vendor_us"]) == (family, 13)
    check_launches(rocm, ["gfx942", "gfx1100"])


# An application that has ROCm 6 open, on a machine that also has ROCm 7.
APPLICATION = """
import sys
from ctypes import CDLL, byref, c_int64, c_size_t, c_void_p

hip, library = CDLL("./rocm/lib/libamdhip64.so.6"), CDLL(sys.argv[1])
stream, memory, bundle = c_void_p(), c_void_p(), c_void_p()
assert not hip.hipInit(0) and not hip.hipSetDevice(0)
assert not hip.hipStreamCreateWithFlags(byref(stream), 1)
assert not hip.hipMalloc(byref(memory), c_size_t(2**30))
problem = (c_int64 * 16)(16, 32, 64)
operands = (c_void_p * 16)(memory, memory, memory, memory, 2**20)
assert not library.tiletune_open(b"bundle", 1, byref(bundle))
assert not library.tiletune_launch(bundle, problem, operands, stream)
"""


def test_the_library_launches_through_the_applications_hip(rocm):
    rocm("tune", "16x32x64", *ONE)
    rocm("export", "--format", "bundle", "-o", "bundle")
    (rocm.folder / "log").unlink()
    (rocm.libraries / "libamdhip64.so.6").write_bytes((TOOLS / "libhip_double.so").read_bytes())
    command = [sys.executable, "-c", APPLICATION, TOOLS.parents[1] / "library/lib/libtiletune.so"]
    subprocess.run(command, cwd=rocm.folder, env=rocm.env, check=True)
    assert "tiletune_product" in check_launches(rocm, ["gfx942"])


def test_a_fault_costs_only_its_worker(rocm):
    rocm("tune", "16x16x64", *ONE, status=1, env={"DOUBLE_FAIL": "tiletune_product abort"})
    (trial,) = rocm.json("query", "--trials", status=None)
    assert (trial["outcome"], trial["reason"]) == ("fault", "it crashed its worker, twice")
    assert rocm.calls().count("hipSetDevice") == 3


def test_without_lld_nothing_is_blamed(rocm):
    result = rocm("tune", "16x16x64", *ONE, status=3, env={"TILETUNE_LLD": "no-such-lld"})
    assert "AMD kernels need lld 15 or later" in result.stderr.splitlines()[-1]
    assert not rocm("query", "--trials", status=1).stdout
