"""JAX's Hopper matmul with the exported configs, against its best config in a grid.

tiletune tune 4096x4096x4096 --layout nn --for mosaic --timing separated
python3 mosaic_table.py tiletune 4096x4096x4096 --layout nn --timing separated
"""

import functools
import itertools
import multiprocessing
import os
import statistics
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import harness
import jax
import jax.numpy as jnp
from jax.experimental.mosaic.gpu import profiler
from jax.experimental.pallas.ops.gpu.hopper_matmul_mgpu import MatmulDimension, TuningConfig, matmul
from tiletune import tables

STAGE_BYTES = 192 * 1024  # what the output's buffers leave of an H100's shared memory


def grid(m, n):
    """The tiles of JAX's own example and three smaller ones, with and without a cluster."""
    tiles = (64, 64), (64, 128), (64, 256), (128, 64), (128, 128), (256, 64)
    for tile, divided, clustered in itertools.product(tiles, MatmulDimension, (False, True)):
        block = [size * (2 if axis == divided else 1) for axis, size in enumerate(tile)]
        cluster = MatmulDimension(block[0] > block[1]) if clustered else None
        covered = [size * (2 if axis == cluster else 1) for axis, size in enumerate(block)]
        stages = min(STAGE_BYTES // (2 * 64 * sum(block)), 6)
        if stages > 2 and m % covered[0] == 0 and n % covered[1] == 0:
            yield TuningConfig(
                *tile,
                64,
                stages,
                grid_tile_width=8,
                wg_dimension=divided,
                cluster_dimension=cluster,
            )


def build(a, b, config):
    return jax.jit(functools.partial(matmul, c=None, config=config)).lower(a, b).compile()


def median_us(function, a, b):
    """By JAX's own profiler, which repeats one set of operands."""
    return 1000 * statistics.median(profiler.measure(function, iterations=9)(a, b)[1])


def compare(path, shape):
    m, n, k = shape
    listed, own = tables.Table(path).configs(*shape), list(grid(m, n))
    a = jax.random.normal(jax.random.key(0), (m, k), jnp.bfloat16)
    b = jax.random.normal(jax.random.key(1), (k, n), jnp.bfloat16)
    exact = jnp.dot(a, b, preferred_element_type=jnp.float32)
    with ThreadPoolExecutor() as pool:
        built = dict(
            zip(own + listed, pool.map(functools.partial(build, a, b), own + listed), strict=True)
        )
    for config, function in built.items():
        error = jnp.linalg.norm(function(a, b) - exact) / jnp.linalg.norm(exact)
        assert error < harness.TOLERANCE, f"{config} is off by {error}"
    with harness.GPU:
        best = [min(side, key=lambda each: median_us(built[each], a, b)) for side in (own, listed)]
        samples = [[median_us(built[each], a, b) for each in best] for _ in range(3)]
    own_us, table_us = map(statistics.median, zip(*samples, strict=True))
    return {
        "shape": shape,
        "own_us": own_us,
        "table_us": table_us,
        "own_candidates": len(own),
        "table_candidates": len(listed),
        "own": str(best[0]),
        "table": str(best[1]),
    }


def main():
    # XLA must neither take all memory nor time the reference product behind the lock's back.
    os.environ.update(XLA_PYTHON_CLIENT_PREALLOCATE="false", XLA_FLAGS="--xla_gpu_autotune_level=0")
    context = multiprocessing.get_context("spawn")
    with harness.exported("mosaic") as path, ProcessPoolExecutor(None, context) as pool:
        harness.report([pool.submit(compare, path, shape).result for shape in harness.shapes()])


if __name__ == "__main__":
    main()
