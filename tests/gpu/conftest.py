"""These tests need an NVIDIA Hopper GPU, and skip without one."""

import pytest


@pytest.fixture(autouse=True)
def require_hopper(tiletune):
    devices = tiletune.json("devices")
    if not any(row["device"] == "cuda:0" and row["target"] == "sm_90" for row in devices):
        pytest.skip("needs a Hopper GPU")
