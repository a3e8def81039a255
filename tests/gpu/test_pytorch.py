"""The Python package under PyTorch. It must be installed: pip install CHECKOUT"""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def require_pytorch(require_hopper):
    if subprocess.run([sys.executable, "-c", "import torch, tiletune"], check=False).returncode:
        pytest.skip("needs PyTorch and the tiletune package")


def run_cases(name, folder):
    """In a process of its own, since other tests load a double of the driver."""
    cases = Path(__file__).with_name(name)
    subprocess.run([sys.executable, "-m", "pytest", cases], cwd=folder, check=True)


def test_pytorch(tiletune):
    for options in ("", "--epilogue bias", "--batch-invariant", "--dtype tf32 --layout nn"):
        tiletune("tune", "16x256x512", *options.split(), "--max-candidates", 2)
    tiletune("tune", "16x256x509", "--max-candidates", 2)
    tiletune("tune", "16x256x1024", "--set", "split_k=2 reduce_pass=true", "--max-candidates", 2)
    tiletune("export", "--format", "bundle", "-o", "kernels.bundle")
    run_cases("pytorch_cases.py", tiletune.folder)


def test_exported_tables(tiletune):
    run_cases("consumer_cases.py", tiletune.folder)
