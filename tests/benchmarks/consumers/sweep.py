"""Times a Triton or Gluon kernel with a table's configs, and with a grid of its own."""

import functools
import itertools
from concurrent.futures import ThreadPoolExecutor

import harness
import torch
import triton
from tiletune import tables

SHARED_BYTES = 227 * 1024
MULTIPROCESSORS = 132


def blocks(tiles):
    """Each tile with each depth, and stages that fill half or all of an H100's shared memory."""
    for (m, n), k in itertools.product(tiles, (64, 128, 256)):
        most = SHARED_BYTES // (2 * (m + n) * k)
        if m * n < 256 * 256 and max(m, n) <= 8 * min(m, n):
            counts = {min(most // 2, 5), min(most, 8)}
            yield from ((m, n, k, stages) for stages in sorted(counts) if stages >= 3)


def count_tiles(config, m, n):
    sizes = config.kwargs
    return triton.cdiv(m, sizes["BLOCK_SIZE_M"]) * triton.cdiv(n, sizes["BLOCK_SIZE_N"])


def is_plausible(config, m, n):
    """Leaves out blocks that are far too tall, and small ones that would need many waves."""
    rows, columns = config.kwargs["BLOCK_SIZE_M"], config.kwargs["BLOCK_SIZE_N"]
    few = count_tiles(config, m, n) <= 8 * MULTIPROCESSORS
    return rows <= max(2 * m, 64) and (few or rows * columns >= 64 * 128)


def launch(kernel, config, a, b, warmup=False):
    (m, k), n = a.shape, b.shape[1]
    c = a.new_empty(m, n)
    arguments = a, b, c, m, n, k, *a.stride(), *b.stride()
    kernel.run(*arguments, grid=(count_tiles(config, m, n),), warmup=warmup, **config.all_kwargs())
    return c


def compare(kernel, shape, listed, grid):
    """The best of each side by a first race, and their times in a second."""
    operands = harness.linear_operands(*shape)
    finalists = []
    for configs in (grid, listed):
        functions = [functools.partial(launch, kernel, config) for config in configs]
        times = harness.race(functions, operands, rounds=3)
        finalists.append(functions[times.index(min(times))])
    own_us, table_us = harness.race(finalists, operands, rounds=11)
    own, table = (str(each.args[1]).split(", MMA_LAYOUT")[0] for each in finalists)
    return {
        "shape": shape,
        "own_us": own_us,
        "table_us": table_us,
        "own_candidates": len(grid),
        "table_candidates": len(listed),
        "own": own,
        "table": table,
    }


def main(name, kernel, grid):
    with harness.exported(name) as path:
        table = tables.Table(path)
    jobs = [
        (shape, table.configs(*shape), [each for each in grid if is_plausible(each, *shape[:2])])
        for shape in harness.shapes()
    ]
    a, b = torch.empty(2, 16, 16, device="cuda", dtype=torch.bfloat16)
    needed = {config for _, listed, own in jobs for config in listed + own}
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda config: launch(kernel, config, a, b.T, warmup=True), needed))
    harness.report(functools.partial(harness.GPU(compare), kernel, *job) for job in jobs)
