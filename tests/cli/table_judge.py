"""table_judge.py TABLE TARGET INDEX...: loads a table into Triton as a user would, without a GPU.

For each problem it prints a line of JSON with the bases of every layout of its first config. Those
with the given indices also go through the compiler, and give the text of their machine code.
"""

import json
import sys
from pathlib import Path
from typing import Any

import triton
import triton.language as tl
from gluon_judge import bases, builder
from triton.backends.compiler import GPUTarget
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon._runtime import GluonASTSource
from triton.experimental.gluon.language.nvidia import hopper

sys.path.insert(0, str(Path(__file__).parents[2] / "src/python"))
from tiletune import tables

POINTERS = {"f16": "*fp16", "bf16": "*bf16"}


@gluon.jit
def offsets(rows: gl.constexpr, columns: gl.constexpr, layout: gl.constexpr):
    down = gl.arange(0, rows, gl.SliceLayout(1, layout))
    return down[:, None] * columns + gl.arange(0, columns, gl.SliceLayout(0, layout))[None, :]


@gluon.jit
def stage(
    base, rows: gl.constexpr, columns: gl.constexpr, blocked: gl.constexpr, shared: gl.constexpr
):
    tile = gl.load(base + offsets(rows, columns, blocked))
    return gl.allocate_shared_memory(tile.dtype, [rows, columns], shared, tile)


@gluon.jit
def gluon_step(
    a, b, c, ROWS: gl.constexpr, COLUMNS: gl.constexpr, BLOCK_SIZE_K: gl.constexpr,
    MULTIPLY: gl.constexpr, MMA_LAYOUT: gl.constexpr,
    OPERAND_LAYOUT_A: gl.constexpr, OPERAND_LAYOUT_B: gl.constexpr,
    SHARED_LAYOUT_A: gl.constexpr, SHARED_LAYOUT_B: gl.constexpr,
    BLOCKED_LAYOUT_A: gl.constexpr, BLOCKED_LAYOUT_B: gl.constexpr, BLOCKED_LAYOUT_C: gl.constexpr,
):  # fmt: skip
    x = stage(a, ROWS, BLOCK_SIZE_K, BLOCKED_LAYOUT_A, SHARED_LAYOUT_A)
    y = stage(b, BLOCK_SIZE_K, COLUMNS, BLOCKED_LAYOUT_B, SHARED_LAYOUT_B)
    if OPERAND_LAYOUT_A is not None:
        x, y = x.load(OPERAND_LAYOUT_A), y.load(OPERAND_LAYOUT_B)
    sums = MULTIPLY(x, y, gl.zeros([ROWS, COLUMNS], c.dtype.element_ty, MMA_LAYOUT))
    gl.store(
        c + offsets(ROWS, COLUMNS, BLOCKED_LAYOUT_C), gl.convert_layout(sums, BLOCKED_LAYOUT_C)
    )


@triton.jit
def triton_loop(
    a, b, c, BLOCK_SIZE_M: tl.constexpr, BLOCK_SIZE_N: tl.constexpr, BLOCK_SIZE_K: tl.constexpr
):
    rows, columns = tl.arange(0, BLOCK_SIZE_M)[:, None], tl.arange(0, BLOCK_SIZE_N)[None, :]
    sums = tl.zeros((BLOCK_SIZE_M, BLOCK_SIZE_N), c.dtype.element_ty)
    for k in range(0, 8192, BLOCK_SIZE_K):
        depths = k + tl.arange(0, BLOCK_SIZE_K)
        x, y = (
            tl.load(a + rows * 8192 + depths[None, :]),
            tl.load(b + depths[:, None] + columns * 8192),
        )
        sums = tl.dot(x, y, sums, out_dtype=sums.dtype)
    tl.store(c + rows * BLOCK_SIZE_N + columns, sums)


def element_map(layout: Any, shape: list[int]) -> dict[str, Any]:
    """Triton 3.6 constructs shared layouts, but cannot list their bases."""
    if triton.__version__.startswith("3.6") and "Shared" in type(layout).__name__:
        layout._to_ir(builder)
        return {}
    return bases(layout, shape)


def multiplier(layout: Any) -> Any:
    if isinstance(layout, gl.NVMMADistributedLayout):
        return hopper.warpgroup_mma if layout.version[0] == 3 else hopper.mma_v2
    if isinstance(layout, gl.amd.AMDMFMALayout):
        return gl.amd.cdna3.mfma
    return (gl.amd.rdna3, gl.amd.rdna4, gl.amd.gfx1250)[layout.version - 1].wmma


def build(name: str, dtype: str, keywords: dict[str, Any]) -> dict[str, Any]:
    is_gluon = "MMA_LAYOUT" in keywords
    kernel = gluon_step if is_gluon else triton_loop
    if is_gluon:
        keywords = keywords | {"MULTIPLY": multiplier(keywords["MMA_LAYOUT"])}
    constants = {each: keywords[each] for each in kernel.arg_names[3:]}
    types = POINTERS[dtype], POINTERS[dtype], "*fp32"
    signature = dict(zip("abc", types, strict=True)) | dict.fromkeys(constants, "constexpr")
    aligned = {(i,): [["tt.divisibility", 16]] for i in range(3)}
    source = (GluonASTSource if is_gluon else triton.compiler.ASTSource)(
        kernel, signature, constants, aligned
    )
    if name.startswith("gfx"):
        target = GPUTarget("hip", name, 64 if name.startswith("gfx9") else 32)
    else:
        target = GPUTarget("cuda", int(name.removeprefix("sm_")), 32)
    options = {each: value for each, value in keywords.items() if each.islower()}
    compiled = triton.compile(source, target, options)
    assert all(hasattr(compiled.metadata, each) for each in options), options
    code = compiled.asm["amdgcn" if target.backend == "hip" else "ptx"]
    return {"code": code, "shared_bytes": compiled.metadata.shared}


def main(path: str, target: str, *compiled: str) -> None:
    table = tables.Table(path)
    for i, entry in enumerate(json.loads(Path(path).read_text())["entries"]):
        problem = entry["problem"]
        keywords = table.configs(*(problem[x] for x in "mnk"))[0].all_kwargs()
        m, n, k = (keywords[f"BLOCK_SIZE_{x}"] for x in "MNK")
        rows, columns = (n, m) if keywords.get("SWAP") else (m, n)
        shapes = {"A": [rows, k], "B": [k, columns]}
        facts = {
            name: element_map(layout, shapes.get(name[-1], [rows, columns]))
            for name, layout in keywords.items()
            if "LAYOUT" in name and layout is not None
        }
        if str(i) in compiled:
            facts |= build(target, problem["dtype"], keywords | {"ROWS": rows, "COLUMNS": columns})
        print(json.dumps(facts))


if __name__ == "__main__":
    main(*sys.argv[1:])
