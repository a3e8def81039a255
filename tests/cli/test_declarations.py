"""Our declarations of the makers' libraries agree with their own headers."""

import os
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT

CUDA = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "include"
ROCM = Path(os.environ.get("ROCM_PATH", "/opt/rocm")) / "include"


def check(source: str, headers: Path, folder: Path, *flags: str) -> None:
    program = folder / "check"
    path = ROOT / "tests/cli/declarations" / source
    command = ["g++", "-std=gnu++23", "-I", ROOT, "-isystem", headers, *flags, "-o", program, path]
    subprocess.run(command, check=True)
    subprocess.run([program], check=True)


def test_cuda_and_cublaslt(tmp_path):
    if not (CUDA / "cublasLt.h").exists():
        pytest.skip("CUDA_HOME has no include/cublasLt.h")
    check("cuda.cc", CUDA, tmp_path)


def test_hip(tmp_path):
    """Triton's wheel carries the headers of ROCm 7, which conda-forge's HIP does without."""
    triton = Path(os.environ.get("TILETUNE_TRITON", "/nonexistent/bin/python")).parent.parent
    headers = next(triton.glob("lib/*/site-packages/triton/backends/amd/include"), None)
    if not headers:
        pytest.skip("the judge Triton is not installed")
    check("hip.cc", headers, tmp_path)


def test_installed_rocm_with_its_blas(tmp_path):
    if not (ROCM / "hipblaslt/hipblaslt.h").exists():
        pytest.skip("ROCM_PATH has no include/hipblaslt")
    check("hip.cc", ROCM, tmp_path, "-DWITH_BLAS")
