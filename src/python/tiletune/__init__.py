"""Runs tiletune's kernels from Python.

`load`, `linear`, `patch` and `usage` work with PyTorch, which is imported on their first use.
`tiletune.library` is the C library itself, for any framework, and `tiletune.tables` loads exports.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tiletune.pytorch import linear, load, patch, usage

__all__ = ["linear", "load", "patch", "usage"]


def __getattr__(name: str) -> Any:
    if name in ("library", "tables"):
        return importlib.import_module(f"tiletune.{name}")
    if name not in __all__:
        raise AttributeError(f"module 'tiletune' has no attribute '{name}'")
    globals()[name] = getattr(importlib.import_module("tiletune.pytorch"), name)
    return globals()[name]
