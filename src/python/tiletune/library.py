"""libtiletune, through ctypes. Its header, tiletune.h, has the contracts."""

import ctypes
import enum
import json
import os
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint, c_void_p
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any


class Status(enum.IntEnum):
    OK, NOT_COVERED, BAD_ARGUMENT, BAD_BUNDLE, WRONG_DEVICE, DRIVER_FAILED = range(6)


class Type(enum.IntEnum):
    DEFAULT_TYPE, F16, BF16, TF32, F32, F64, E4M3, E5M2, E4M3FNUZ, E5M2FNUZ = range(10)
    S8, U8, S4, U4, B1, S32 = range(10, 16)


class Layout(enum.IntEnum):
    NT, NN, TN, TT = range(4)


class Epilogue(enum.IntFlag):
    ALPHA, SCALE, ROW_SCALE, COLUMN_SCALE, BETA = 1, 2, 4, 8, 16
    BIAS, RELU, GELU, SILU, OUT_SCALE = 32, 64, 128, 256, 512


class Flag(enum.IntFlag):
    EVEN_IF_SLOWER, ANY_MODEL = 1, 2


def _members(names: str, kind: Any) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Problem(ctypes.Structure):
    _fields_ = (
        *_members("m n k batch lda ldb ldc", c_int64),
        *_members("a_type b_type c_type accumulator layout epilogue", c_uint),
        ("batch_invariant", c_bool),
    )


class Operands(ctypes.Structure):
    _fields_ = (
        *_members("a b c workspace", c_void_p),
        ("workspace_bytes", c_size_t),
        *_members("alpha beta", c_double),
        *_members("scale_a scale_b row_scale column_scale out_scale bias", c_void_p),
    )


class Kernel(ctypes.Structure):
    _fields_ = (("workspace_bytes", c_size_t), ("tuned_m", c_int64))


def _open_library() -> ctypes.CDLL:
    spec = PathFinder.find_spec("_libtiletune", [str(Path(__file__).parent)])
    if spec is None:
        raise ImportError("the C library is missing; install the tiletune package with pip")
    library = ctypes.CDLL(spec.origin)
    signatures: dict[str, tuple[Any, list[Any]]] = {
        "reason": (c_char_p, []),
        "open": (c_int, [c_char_p, c_uint, POINTER(c_void_p)]),
        "close": (None, [c_void_p]),
        "table": (c_char_p, [c_void_p]),
        "find": (c_int, [c_void_p, POINTER(Problem), POINTER(Kernel)]),
        "launch": (c_int, [c_void_p, POINTER(Problem), POINTER(Operands), c_void_p]),
    }
    for name, (result, parameters) in signatures.items():
        function = getattr(library, f"tiletune_{name}")
        function.restype, function.argtypes = result, parameters
    return library


_library = _open_library()


def reason() -> str:
    """Why this thread's last call failed, or was not covered."""
    return os.fsdecode(_library.tiletune_reason())


class Error(RuntimeError):
    """Any status but OK and NOT_COVERED."""


def _is_covered(status: int) -> bool:
    if status > Status.NOT_COVERED:
        raise Error(reason())
    return status == Status.OK


class Bundle:
    """A bundle on the current GPU. Only close() unloads it, since graphs may hold its kernels."""

    def __init__(
        self, path: str | os.PathLike[str], *, even_if_slower: bool = False, any_model: bool = False
    ) -> None:
        flags = even_if_slower * Flag.EVEN_IF_SLOWER | any_model * Flag.ANY_MODEL
        self._handle = c_void_p()
        _is_covered(_library.tiletune_open(os.fsencode(path), flags, self._handle))

    def close(self) -> None:
        _library.tiletune_close(self._handle)
        self._handle = c_void_p()

    def _open_handle(self) -> c_void_p:
        if not self._handle:
            raise Error("the bundle is closed")
        return self._handle

    def table(self) -> Any:
        return json.loads(_library.tiletune_table(self._open_handle()))

    def find(self, problem: Problem) -> Kernel | None:
        kernel = Kernel()
        covered = _is_covered(_library.tiletune_find(self._open_handle(), problem, kernel))
        return kernel if covered else None

    def launch(self, problem: Problem, operands: Operands, stream: int = 0) -> bool:
        """False if the call is not covered, and nothing was launched."""
        return _is_covered(_library.tiletune_launch(self._open_handle(), problem, operands, stream))
