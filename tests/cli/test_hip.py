"""AMD's GPUs through HIP: the real library without a GPU, and tests/tools/hip_double with some."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from judging import find_judge
from rocm import IN_PROCESSOR, MI300X, RADEON, Rocm


@pytest.fixture
def rocm(tmp_path):
    return Rocm(tmp_path)


def gpus(tiletune, **env):
    return [row for row in tiletune.json("devices", env=env) if not row["simulated"]]


# ---- The real library


@pytest.fixture
def real(tiletune):
    folder = Path(os.environ.get("TILETUNE_ROCM", "/nonexistent"))
    if not folder.exists():
        pytest.skip("the judge HIP is not installed")
    tiletune.env |= {"ROCM_PATH": str(folder), "CUDA_VISIBLE_DEVICES": ""}
    tiletune.env["ROCR_VISIBLE_DEVICES"] = ""
    return tiletune


def test_the_real_library_has_every_symbol_and_says_why_it_has_no_gpu(real):
    why = r"no GPU: .*HIP finds no AMD GPU: .*(/dev/kfd|HIP_VISIBLE_DEVICES)"
    listing = real("devices")
    assert re.fullmatch(why + ".*\n", listing.stderr)
    assert "sim:" in listing.stdout
    for device in [], ["--device", "hip:0"], ["--device", "all"]:
        assert re.search(why, real.error("tune", "64x64x64", *device, status=3))


def test_a_rocm_that_lacks_a_part_says_which(real):
    (real.folder / "lib").mkdir()
    library = Path(real.env["ROCM_PATH"]) / "lib/libamdhip64.so.6"
    (real.folder / "lib" / library.name).write_bytes(library.read_bytes())
    if Path("/opt/rocm").exists():
        pytest.skip("this machine's ROCm would supply it")
    said = real.error("tune", "8x8x8", "--device", "hip:0", status=3, env={"ROCM_PATH": "."})
    assert "AMD needs ROCm 6 or 7, in .: libamd_comgr.so.2" in said


# ---- Each call


@pytest.fixture(scope="module")
def code_object(tmp_path_factory):
    folder = tmp_path_factory.mktemp("code")
    compiler = [find_judge("llc-22", "llc"), "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx942"]
    source = b"define amdgpu_kernel void @kernel(i64 %word) { ret void }"
    subprocess.run([*compiler, "-filetype=obj", "-o", folder / "o"], input=source, check=True)
    linker = find_judge("ld.lld-22", "ld.lld")
    subprocess.run([linker, "-shared", folder / "o", "-o", folder / "co"], check=True)
    return folder / "co"


def walk(folder, code_object, *args, release=7, **env):
    machine = Rocm(folder, "hip_walk", release)
    return machine(code_object, *args, env=env).stdout.splitlines(), machine.calls()


OPENING = """hipInit hipGetDeviceCount hipDeviceGet hipGetDevicePropertiesR0600 hipDeviceGetName
    hipDeviceTotalMem hipDeviceGetAttribute hipDeviceGetUuid hipDeviceGetPCIBusId
    hipRuntimeGetVersion hipSetDevice hipStreamCreateWithFlags hipEventCreateWithFlags"""
LOADING = "hipMalloc hipMemsetD8Async hipModuleLoadData hipModuleGetFunction"
HIPBLASLT = """hipblasLtCreate hipblasLtMatmulPreferenceCreate
    hipblasLtMatmulPreferenceSetAttribute hipblasLtGetVersion"""
ROCBLAS = """rocblas_get_version_string rocblas_create_handle rocblas_set_stream
    rocblas_set_workspace"""
ASKING = """hipblasLtMatrixLayoutCreate hipblasLtMatrixLayoutSetAttribute hipblasLtMatmulDescCreate
    hipblasLtMatmulDescSetAttribute hipblasLtMatmulAlgoGetHeuristic"""
MULTIPLYING = "hipblasLtMatmul rocblas_gemm_strided_batched_ex"
RUNNING = """hipStreamBeginCapture hipModuleLaunchKernel hipStreamEndCapture
    hipGraphInstantiateWithFlags hipGraphDestroy hipGraphUpload hipEventRecord hipGraphLaunch
    hipStreamSynchronize hipMemcpyParam2D hipEventElapsedTime hipGraphExecDestroy hipModuleUnload
    hipFree"""


@pytest.mark.parametrize(
    ("release", "libraries"),
    [(6, "hipBLASLt 0.10.0, rocBLAS 4.3.0"), (7, "hipBLASLt 1.1.0, rocBLAS 5.1.0")],
)
def test_the_whole_sequence(tmp_path, code_object, release, libraries):
    lines, calls = walk(tmp_path, code_object, release=release)
    assert lines == ["hip:0: 5325 GB/s", f"4 candidates from '{libraries}'", "10.0 us", "done: "]
    expected = " ".join([OPENING, LOADING, HIPBLASLT, ROCBLAS, ASKING, MULTIPLYING, RUNNING])
    assert list(dict.fromkeys(calls)) == expected.split()


# An attribute that HIP does not know counts as 0.
@pytest.mark.parametrize(
    "call", sorted({*f"{OPENING} {LOADING} {RUNNING}".split()} - {"hipDeviceGetAttribute"})
)
def test_a_failed_call_is_reported_and_is_the_last(tmp_path, code_object, call):
    lines, calls = walk(tmp_path, code_object, DOUBLE_FAIL=f"{call} 999")
    assert re.fullmatch(r"(absent|environment): .+: as was asked \(HIP error 999\)", lines[-1])
    if call == "hipModuleGetFunction":
        assert calls.pop() == "hipModuleUnload"
    assert calls[-1] == call


@pytest.mark.parametrize(
    ("failure", "outcome"),
    [
        ("hipMalloc 2", "no room"),
        ("hipModuleLoadData 2", "memory: loading a kernel"),
        ("hipModuleLoadData 209", "environment: loading a kernel"),
        ("hipModuleLaunchKernel 719", "kernel: launching a kernel"),
        ("hipStreamSynchronize 700", "kernel: hipStreamSynchronize"),
        ("hipblasLtMatmul 6", "kernel: the vendor's library failed with status 6"),
        ("rocblas_gemm_strided_batched_ex 6", "kernel: rocBLAS failed with status 6"),
        *((f"{call} 1", "1 candidates from 'rocBLAS 5.1.0'") for call in HIPBLASLT.split()),
        *((f"{call} 1", "3 candidates from 'hipBLASLt 1.1.0'") for call in ROCBLAS.split()),
        *((f"{call} 1", "1 candidates from 'hipBLASLt 1.1.0, roc") for call in ASKING.split()),
    ],
)
def test_what_a_failure_means(tmp_path, code_object, failure, outcome):
    lines, _ = walk(tmp_path, code_object, DOUBLE_FAIL=failure)
    assert any(line.startswith(outcome) for line in lines), lines


def test_a_grid_that_hip_would_wrap_round_is_refused(tmp_path, code_object):
    lines, calls = walk(tmp_path, code_object, 2**26)
    assert lines[-1] == "kernel: HIP cannot launch 2^32 threads or more"
    assert "hipModuleLaunchKernel" not in calls


def test_the_blas_of_another_rocm_is_not_loaded(tmp_path, code_object):
    lines, _ = walk(tmp_path, code_object, release=7, DOUBLE_VERSION="60342134")
    assert "0 candidates from ''" in lines or Path("/opt/rocm").exists()


# ---- Devices


def test_devices_are_listed(rocm):
    first, second = gpus(rocm, DOUBLE_GPUS=f"{MI300X} {RADEON}")
    assert (first["device"], first["label"]) == ("hip:0", "gfx942-304sm-4MiB-192GiB")
    assert (second["device"], second["target"]) == ("hip:1", "gfx1100")
    assert first["driver"] == "HIP 7.1.25424"
    assert first["uuid"] != second["uuid"]

    (only,) = gpus(rocm, DOUBLE_GPUS=f"{MI300X} {RADEON}", HIP_VISIBLE_DEVICES="1")
    assert only == second | {"device": "hip:0"}


def test_the_default_is_not_the_processors_own_gpu(tmp_path, code_object):
    lines, _ = walk(tmp_path, code_object, DOUBLE_GPUS=f"{IN_PROCESSOR} {RADEON}")
    assert lines[0].startswith("hip:1")


@pytest.mark.parametrize(
    ("device", "env", "words"),
    [
        ("hip:1", {}, "there is no hip:1"),
        ("hip:0", {"HIP_VISIBLE_DEVICES": "5"}, "HIP finds no AMD GPU"),
        ("hip:0", {"DOUBLE_GPUS": IN_PROCESSOR}, "unknown target 'gfx1036'; the targets are"),
        ("hip:0", {"TILETUNE_ROCBLAS": "./missing.so"}, "TILETUNE_ROCBLAS is './missing.so'"),
    ],
)
def test_a_device_that_cannot_be_used(rocm, device, env, words):
    assert words in rocm.error("tune", "64x64x64", "--device", device, status=3, env=env)
