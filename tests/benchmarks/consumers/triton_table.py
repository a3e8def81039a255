"""A plain Triton kernel with the exported configs, against its best config in a grid.

tiletune tune h100-core.csv --for triton --timing separated
python3 triton_table.py tiletune h100-core.csv --timing separated
"""

import itertools

import sweep
import triton
import triton.language as tl


@triton.jit(do_not_specialize=["M"])
def matmul(
    a, b, c, M, N, K, stride_am, stride_ak, stride_bk, stride_bn,
    BLOCK_SIZE_M: tl.constexpr, BLOCK_SIZE_N: tl.constexpr, BLOCK_SIZE_K: tl.constexpr,
    GROUP_SIZE_M: tl.constexpr,
):  # fmt: skip
    down, across = tl.cdiv(M, BLOCK_SIZE_M), tl.cdiv(N, BLOCK_SIZE_N)
    tile = tl.program_id(0)
    tile_m, tile_n = tl.swizzle2d(tile // across, tile % across, down, across, GROUP_SIZE_M)
    rows = tile_m * BLOCK_SIZE_M + tl.arange(0, BLOCK_SIZE_M)[:, None]
    columns = tile_n * BLOCK_SIZE_N + tl.arange(0, BLOCK_SIZE_N)[None, :]
    depths = tl.arange(0, BLOCK_SIZE_K)
    a += rows % M * stride_am + depths[None, :] * stride_ak
    b += depths[:, None] * stride_bk + columns % N * stride_bn
    sums = tl.zeros((BLOCK_SIZE_M, BLOCK_SIZE_N), tl.float32)
    for k in range(0, K, BLOCK_SIZE_K):
        left = tl.load(a, depths[None, :] < K - k, 0.0)
        right = tl.load(b, depths[:, None] < K - k, 0.0)
        sums = tl.dot(left, right, sums)
        a += BLOCK_SIZE_K * stride_ak
        b += BLOCK_SIZE_K * stride_bk
    tl.store(c + rows * N + columns, sums, (rows < M) & (columns < N))


def grid():
    for m, n, k, stages in sweep.blocks(itertools.product((16, 32, 64, 128, 256), repeat=2)):
        constants = {"BLOCK_SIZE_M": m, "BLOCK_SIZE_N": n, "BLOCK_SIZE_K": k, "GROUP_SIZE_M": 8}
        for warps in {4 if m * n <= 128 * 128 else 8, 8 if m * n >= 128 * 128 else 4}:
            yield triton.Config(constants, num_warps=warps, num_stages=stages)


if __name__ == "__main__":
    sweep.main("triton", matmul, list(grid()))
