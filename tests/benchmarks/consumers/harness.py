"""What the benchmarks of exported tables share. Each takes `TILETUNE PROBLEMS...`."""

import contextlib
import json
import math
import statistics
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

from filelock import FileLock

# Processes compile side by side, but only the holder of this lock may time anything.
GPU = FileLock(Path(tempfile.gettempdir()) / "tiletune-benchmarks.lock")
# Five times an H100's L2.
ROTATION_BYTES = 256e6
# Of the norm of a bf16 result. Rounding the exact one gives 0.0017.
TOLERANCE = 0.004


def tiletune(command, *options):
    program, *problems = sys.argv[1:]
    return subprocess.check_output([program, command, *problems, *options])


def shapes():
    return [
        tuple(row["problem"][x] for x in "mnk") for row in json.loads(tiletune("query", "--json"))
    ]


@contextlib.contextmanager
def exported(name):
    with tempfile.NamedTemporaryFile(suffix=".json") as file:
        file.write(tiletune("export", "--format", name))
        file.flush()
        yield file.name


def rotation(m, n, k):
    """How many sets of operands it takes to keep them out of L2."""
    return math.ceil(ROTATION_BYTES / (2 * (m + n) * k))


def linear_operands(m, n, k):
    """Sets of random A and B, in bf16 and layout nt."""
    import torch

    count, options = rotation(m, n, k), {"device": "cuda", "dtype": torch.bfloat16}
    return list(
        zip(
            torch.randn(count, m, k, **options), torch.randn(count, n, k, **options).mT, strict=True
        )
    )


def race(functions, operands, rounds):
    """Checks each function of A and B, and gives its median µs over interleaved graph replays."""
    import torch

    exact = operands[0][0].float() @ operands[0][1].float()
    graphs, pool = [], torch.cuda.graph_pool_handle()
    for function in functions:
        result = function(*operands[0])
        error = (result - exact).norm() / exact.norm()
        result.fill_(math.nan)  # a later function may be given this memory
        assert error < TOLERANCE, f"{function} is off by {error}"
        graphs.append(torch.cuda.CUDAGraph())
        with torch.cuda.stream(torch.cuda.Stream()):
            graphs[-1].capture_begin(pool)
            for a, b in operands:
                function(a, b)
            graphs[-1].capture_end()

    def replay(graph):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        graph.replay()  # keeps the GPU busy while the timed one is launched
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        return start.elapsed_time(end) * 1000 / len(operands)

    samples = [[replay(graph) for graph in graphs] for _ in range(rounds)]
    graphs.clear()
    torch.cuda.empty_cache()
    return [statistics.median(each) for each in zip(*samples, strict=True)]


def report(jobs):
    """Calls each job, prints its row or its failure, and ends with the means."""
    rows, failures = [], 0
    for job in jobs:
        try:
            rows.append(job())
            print(json.dumps(rows[-1]), flush=True)
        except Exception:
            traceback.print_exc()
            failures += 1
    speeds = [row["own_us"] / row["table_us"] for row in rows]
    table, own = (sum(row[f"{side}_candidates"] for row in rows) for side in ("table", "own"))
    print(
        f"{len(rows)} problems: {statistics.geometric_mean(speeds):.3f} times the speed of its own "
        f"best ({min(speeds):.3f} to {max(speeds):.3f}), from {table} candidates instead of {own}"
    )
    sys.exit(f"{failures} problems failed" if failures else 0)
