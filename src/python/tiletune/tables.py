"""Puts the files of `tiletune export` into PyTorch's Inductor, Triton, Gluon and JAX.

Each function imports only the library that it serves.
"""

import json
import operator
import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

_SCHEMA_VERSION = 1

# The types that these files can hold, and what PyTorch, JAX, NumPy and Triton call them.
_TYPE_NAMES = {
    "f16": "float16 fp16 half",
    "bf16": "bfloat16",
    "tf32": "float32 fp32 float",
    "f32": "float32 fp32 float",
    "f64": "float64 fp64 double",
    "e4m3": "float8_e4m3fn fp8e4nv fp8",
    "e5m2": "float8_e5m2 fp8e5",
    "e4m3fnuz": "float8_e4m3fnuz fp8e4b8 fp8",
    "e5m2fnuz": "float8_e5m2fnuz fp8e5b16",
    "s8": "int8",
    "s32": "int32",
}


def _read_object(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Empty if the file holds no JSON object."""
    try:
        content = json.loads(Path(path).read_bytes())
    except ValueError:
        return {}
    return content if isinstance(content, dict) else {}


def load_inductor(path: str | os.PathLike[str]) -> None:
    """Makes this thread's later `torch.compile` calls use a file of `--format inductor`.

    It turns on `max_autotune_gemm`, without which Inductor has no Triton kernels to configure.
    A product whose K is dynamic gets Inductor's own choices.
    """
    table = _read_object(path)
    if not table or not all(isinstance(each, list) for each in table.values()):
        raise ValueError(f"{path} is not from `tiletune export --format inductor`")

    from torch._inductor import config
    from torch._inductor.kernel_inputs import MMKernelInputs
    from torch._inductor.lookup_table import LookupTableChoices
    from torch._inductor.virtualized import V

    class Choices(LookupTableChoices):  # type: ignore[misc]
        def lookup_template_configs(self, kernel_inputs: Any, *args: Any, **named: Any) -> Any:
            # A key matches the first value of a dynamic size, but the kernel then serves them
            # all. With EVEN_K it would read past the end of another K.
            k = kernel_inputs.mnk_symbolic()[2] if isinstance(kernel_inputs, MMKernelInputs) else 0
            if getattr(k, "free_symbols", None):
                return {}
            return super().lookup_template_configs(kernel_inputs, *args, **named)

    config.lookup_table.table = table
    config.max_autotune_gemm = True
    V.set_choices_handler(Choices())


def _construct_layouts(value: Any) -> Any:
    """The value, or the Gluon layout that it describes."""
    if not isinstance(value, dict):
        return value
    from triton.experimental.gluon import language

    if not re.fullmatch(r"(amd\.)?\w+Layout", value["class"]):
        raise ValueError(f"{value['class']} is not a Gluon layout")
    keywords = {name: _construct_layouts(each) for name, each in value["kwargs"].items()}
    return operator.attrgetter(value["class"])(language)(**keywords)


def _triton_config(keywords: dict[str, Any]) -> Any:
    import triton

    constants = {name: _construct_layouts(each) for name, each in keywords["kwargs"].items()}
    return triton.Config(**{**keywords, "kwargs": constants})


def _mosaic_config(keywords: dict[str, Any]) -> Any:
    from jax.experimental.pallas.ops.gpu.hopper_matmul_mgpu import MatmulDimension, TuningConfig

    axes = {
        name: MatmulDimension(keywords[name])
        for name in ("grid_minor_dim", "wg_dimension", "cluster_dimension")
        if keywords[name] is not None
    }
    return TuningConfig(**{**keywords, **axes})


_CONSTRUCTORS = {
    "triton": _triton_config,
    "gluon": _triton_config,
    "gluon-warp-bases": _triton_config,
    "mosaic": _mosaic_config,
}


def _types_named(name: str) -> list[str]:
    types = [ours for ours, others in _TYPE_NAMES.items() if name in (ours, *others.split())]
    if not types:
        raise ValueError(f"no table has the type {name}; the types are {', '.join(_TYPE_NAMES)}")
    return types


def _spellings(field: str, value: Any) -> list[Any]:
    """The values in a file that the caller's value for a problem's field can mean."""
    if field not in ("dtype", "acc", "out"):
        return [value]
    names = getattr(value, "__name__", str(value)).replace("torch.", "").lower().split(",")
    return [
        a if a == b else f"{a},{b}" for a in _types_named(names[0]) for b in _types_named(names[-1])
    ]


class Table:
    """A file of `--format triton`, `gluon`, `gluon-warp-bases` or `mosaic`."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        content = _read_object(path)
        if content.get("format") not in _CONSTRUCTORS:
            formats = "|".join(_CONSTRUCTORS)
            raise ValueError(f"{path} is not from `tiletune export --format {formats}`")
        if content["schema_version"] != _SCHEMA_VERSION:
            raise ValueError(f"{path} is from a newer tiletune; update this package")
        self._construct = _CONSTRUCTORS[content["format"]]
        self._entries: dict[tuple[int, ...], list[dict[str, Any]]] = defaultdict(list)
        for entry in content["entries"]:
            self._entries[operator.itemgetter("m", "n", "k")(entry["problem"])].append(entry)

    def configs(self, m: int, n: int, k: int, **fields: Any) -> list[Any]:
        """The problem's `triton.Config`s or `TuningConfig`s, best first; none if it is not listed.

        `fields` choose among problems of one shape: `layout="nt"`, `dtype="f16"`. A type may also
        be PyTorch's, JAX's or Triton's, or its name there; their float32 means f32 or tf32.
        """
        wanted = {field: _spellings(field, value) for field, value in fields.items()}
        found = [
            entry
            for entry in self._entries.get((m, n, k), [])
            if all(entry["problem"][field] in values for field, values in wanted.items())
        ]
        if len(found) > 1:
            first, second = (entry["problem"] for entry in found[:2])
            differing = " or ".join(name for name in first if first[name] != second[name])
            raise ValueError(f"the table has several problems of {m}x{n}x{k}; give {differing}")
        return [self._construct(keywords) for entry in found for keywords in entry["configs"]]

    def autotune(
        self, fallback: Sequence[Any], key: Sequence[str] = ("M", "N", "K"), **fields: Any
    ) -> Callable[[Any], Any]:
        """Like `triton.autotune`, but it tries only the table's configs for the problem at hand.

        `key` names the kernel's arguments for M, N and K. Other problems get `fallback`.
        """
        import triton

        if not fallback:
            raise ValueError("give at least one config for the problems that are not in the table")

        def choose(_: Any, positional: dict[str, Any], **named: Any) -> list[Any]:
            m, n, k = operator.itemgetter(*key)({**positional, **named})
            return self.configs(m, n, k, **fields) or list(fallback)

        # Triton asks which configs to try only if it has been given more than one.
        decorator: Callable[[Any], Any] = triton.autotune(
            [*fallback, *fallback], list(key), prune_configs_by={"early_config_prune": choose}
        )
        return decorator
