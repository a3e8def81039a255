"""How long tiletune, Triton's autotuner and Inductor take to tune, and how fast their kernels are.

Each starts with cold caches and has the machine to itself. Give bf16 problems in layout nt.

python3 peers.py tiletune 16x4096x4096 512x4096x4096
"""

import functools
import json
import os
import statistics
import tempfile
import time

import harness
import sweep
import tiletune
import torch
import triton
import triton_table

SKINNY_TILES = [(16, 32), (16, 64), (32, 64)]
TILES = [*SKINNY_TILES, (16, 128), (32, 32), (32, 128), (64, 32), (64, 64), (64, 128), (64, 256)]
TILES += [(128, 64), (128, 128), (128, 256), (256, 128)]


def triton_configs():
    """31 of them."""
    for m, n in TILES:
        for k in (64, 128, 256) if (m, n) in SKINNY_TILES else (64, 128):
            sizes = {"BLOCK_SIZE_M": m, "BLOCK_SIZE_N": n, "BLOCK_SIZE_K": k, "GROUP_SIZE_M": 8}
            stages = min(sweep.SHARED_BYTES // (2 * (m + n) * k), 5)
            yield triton.Config(sizes, num_warps=8 if m * n >= 128 * 128 else 4, num_stages=stages)


autotuned = triton.autotune(list(triton_configs()), key=["M", "N", "K"])(triton_table.matmul)


def with_triton(a, b):
    (m, k), n = a.shape, b.shape[1]
    c = a.new_empty(m, n)

    def grid(sizes):
        return (triton.cdiv(m, sizes["BLOCK_SIZE_M"]) * triton.cdiv(n, sizes["BLOCK_SIZE_N"]),)

    autotuned[grid](a, b, c, m, n, k, *a.stride(), *b.stride())
    return c


def with_inductor():
    """It may choose cuBLAS, as it does for its users."""
    torch.compiler.reset()
    return torch.compile(lambda a, b: a @ b, mode="max-autotune-no-cudagraphs", dynamic=False)


def seconds(function):
    torch.cuda.synchronize()
    start = time.monotonic()
    function()
    torch.cuda.synchronize()
    return time.monotonic() - start


def compare(shape):
    operands = harness.linear_operands(*shape)
    peers = {"triton": with_triton, "inductor": with_inductor()}
    row = {"shape": shape}
    for name, function in peers.items():
        row[f"{name}_s"] = seconds(functools.partial(function, *operands[0]))
    functions = {"tiletune": lambda a, b: tiletune.linear(a, b.mT), **peers}
    times = harness.race(list(functions.values()), operands, rounds=11)
    row |= {f"{name}_us": us for name, us in zip(functions, times, strict=True)}
    print(json.dumps(row), flush=True)
    return row


def main():
    with tempfile.TemporaryDirectory() as folder:
        for cache in ("TILETUNE_DB", "TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR"):
            os.environ[cache] = f"{folder}/{cache}"
        print(f"tiletune: {seconds(lambda: harness.tiletune('tune')):.1f} s", flush=True)
        with harness.exported("bundle") as path:
            tiletune.load(path, even_if_slower=True)
        rows = [compare(shape) for shape in harness.shapes()]
    assert not tiletune.usage().misses
    for name in ("triton", "inductor"):
        each = [row[f"{name}_s"] for row in rows]
        speed = statistics.geometric_mean(row[f"{name}_us"] / row["tiletune_us"] for row in rows)
        print(
            f"{name}: {sum(each):.1f} s, the median {statistics.median(each):.1f} s; "
            f"tiletune's kernels are {speed:.2f} times as fast"
        )


if __name__ == "__main__":
    main()
