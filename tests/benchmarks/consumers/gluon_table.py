"""A Gluon kernel for wgmma and mma.sync with the exported layouts, against its best in a grid.

tiletune tune h100-core.csv --for gluon --timing separated
python3 gluon_table.py tiletune h100-core.csv --timing separated
"""

import itertools

import sweep
import triton
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.nvidia import hopper


@gluon.jit
def indices(
    first_row, first_column, height: gl.constexpr, width: gl.constexpr, layout: gl.constexpr
):
    rows = first_row + gl.arange(0, height, gl.SliceLayout(1, layout))
    columns = first_column + gl.arange(0, width, gl.SliceLayout(0, layout))
    return rows[:, None], columns[None, :]


@gluon.jit
def load(tile, matrix, first_row, first_column, layout: gl.constexpr):
    """Starts to copy a tile. What lies outside the matrix becomes zero."""
    base, height, width, row_stride, column_stride = matrix
    rows, columns = indices(first_row, first_column, tile.shape[0], tile.shape[1], layout)
    pointers = base + rows * row_stride + columns * column_stride
    hopper.async_copy.async_copy_global_to_shared(
        tile, pointers, (rows < height) & (columns < width)
    )


@gluon.jit(do_not_specialize=["M"])
def matmul(
    a, b, c, M, N, K, stride_am, stride_ak, stride_bk, stride_bn,
    BLOCK_SIZE_M: gl.constexpr, BLOCK_SIZE_N: gl.constexpr, BLOCK_SIZE_K: gl.constexpr,
    GROUP_SIZE_M: gl.constexpr, NUM_BUFFERS: gl.constexpr, SWAP: gl.constexpr,
    MMA_LAYOUT: gl.constexpr, OPERAND_LAYOUT_A: gl.constexpr, OPERAND_LAYOUT_B: gl.constexpr,
    SHARED_LAYOUT_A: gl.constexpr, SHARED_LAYOUT_B: gl.constexpr,
    BLOCKED_LAYOUT_A: gl.constexpr, BLOCKED_LAYOUT_B: gl.constexpr, BLOCKED_LAYOUT_C: gl.constexpr,
):  # fmt: skip
    group_tiles = GROUP_SIZE_M * gl.cdiv(N, BLOCK_SIZE_N)
    group_top = gl.program_id(0) // group_tiles * GROUP_SIZE_M
    group_height = gl.minimum(gl.cdiv(M, BLOCK_SIZE_M) - group_top, GROUP_SIZE_M)
    tile = gl.program_id(0) % group_tiles
    m, n = (group_top + tile % group_height) * BLOCK_SIZE_M, tile // group_height * BLOCK_SIZE_N
    ROWS: gl.constexpr = BLOCK_SIZE_N if SWAP else BLOCK_SIZE_M
    COLUMNS: gl.constexpr = BLOCK_SIZE_M if SWAP else BLOCK_SIZE_N
    if SWAP:
        left, right = (b, N, K, stride_bn, stride_bk), (a, K, M, stride_ak, stride_am)
        top, start = n, m
    else:
        left, right = (a, M, K, stride_am, stride_ak), (b, K, N, stride_bk, stride_bn)
        top, start = m, n

    dtype: gl.constexpr = a.dtype.element_ty
    lefts = gl.allocate_shared_memory(dtype, [NUM_BUFFERS, ROWS, BLOCK_SIZE_K], SHARED_LAYOUT_A)
    rights = gl.allocate_shared_memory(dtype, [NUM_BUFFERS, BLOCK_SIZE_K, COLUMNS], SHARED_LAYOUT_B)
    for i in gl.static_range(NUM_BUFFERS - 1):
        load(lefts.index(i), left, top, i * BLOCK_SIZE_K, BLOCKED_LAYOUT_A)
        load(rights.index(i), right, i * BLOCK_SIZE_K, start, BLOCKED_LAYOUT_B)
        hopper.async_copy.commit_group()

    sums = gl.zeros([ROWS, COLUMNS], gl.float32, MMA_LAYOUT)
    for step in range(gl.cdiv(K, BLOCK_SIZE_K)):
        hopper.async_copy.wait_group(NUM_BUFFERS - 2)
        x, y = lefts.index(step % NUM_BUFFERS), rights.index(step % NUM_BUFFERS)
        if OPERAND_LAYOUT_A is None:
            hopper.fence_async_shared()
            running = hopper.warpgroup_mma(x, y, sums, is_async=True)
            sums = hopper.warpgroup_mma_wait(1, [running])
        else:
            sums = hopper.mma_v2(x.load(OPERAND_LAYOUT_A), y.load(OPERAND_LAYOUT_B), sums)
        gl.thread_barrier()  # all warps are done with the step before, whose buffer is refilled
        ahead = step + NUM_BUFFERS - 1
        load(lefts.index(ahead % NUM_BUFFERS), left, top, ahead * BLOCK_SIZE_K, BLOCKED_LAYOUT_A)
        load(
            rights.index(ahead % NUM_BUFFERS), right, ahead * BLOCK_SIZE_K, start, BLOCKED_LAYOUT_B
        )
        hopper.async_copy.commit_group()
    if OPERAND_LAYOUT_A is None:
        sums = hopper.warpgroup_mma_wait(0, [sums])
    hopper.async_copy.wait_group(0)
    lefts._keep_alive()
    rights._keep_alive()

    rows, columns = indices(top, start, ROWS, COLUMNS, BLOCKED_LAYOUT_C)
    if SWAP:
        rows, columns = columns, rows
    result = gl.convert_layout(sums.to(c.dtype.element_ty), BLOCKED_LAYOUT_C)
    gl.store(c + rows * N + columns, result, (rows < M) & (columns < N))


def scanline(width, warps, along_rows):
    """16 bytes a thread, for a tile whose contiguous dimension has `width` elements."""
    lanes = width // 8
    fields = [1, 8], [32 // lanes, lanes], [warps, 1], [1, 0]
    return gl.BlockedLayout(*(each if along_rows else each[::-1] for each in fields))


def grid():
    """For wgmma. Blocks of under 64 rows are swapped."""
    tiles = [
        *itertools.product((16, 32), (64, 128)),
        *itertools.product((64, 128), (32, 64, 128, 256)),
    ]
    for m, n, k, stages in sweep.blocks([*tiles, (256, 128)]):
        swap = m < 64
        rows, columns = (n, m) if swap else (m, n)
        warps = 8 if rows * columns >= 128 * 128 and rows > 64 else 4
        constants = {
            "BLOCK_SIZE_M": m,
            "BLOCK_SIZE_N": n,
            "BLOCK_SIZE_K": k,
            "GROUP_SIZE_M": 8,
            "NUM_BUFFERS": stages,
            "SWAP": swap,
            "MMA_LAYOUT": gl.NVMMADistributedLayout([3, 0], [warps, 1], [16, columns, 16]),
            "OPERAND_LAYOUT_A": None,
            "OPERAND_LAYOUT_B": None,
            "SHARED_LAYOUT_A": gl.NVMMASharedLayout(128, 16),
            "SHARED_LAYOUT_B": gl.NVMMASharedLayout(128, 16, transposed=True),
            "BLOCKED_LAYOUT_A": scanline(k, warps, along_rows=True),
            "BLOCKED_LAYOUT_B": scanline(k, warps, along_rows=False),
            "BLOCKED_LAYOUT_C": scanline(n, warps, along_rows=not swap),
        }
        yield triton.Config(constants, num_warps=warps)


if __name__ == "__main__":
    sweep.main("gluon", matmul, list(grid()))
