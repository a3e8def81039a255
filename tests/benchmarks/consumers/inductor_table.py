"""Inductor with the exported table, against its own max-autotune. Both may use only Triton.

tiletune tune h100-core.csv --for inductor --timing separated
python3 inductor_table.py tiletune h100-core.csv --timing separated
"""

import json
import multiprocessing
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

import harness
from tiletune import tables

FIELDS = ("BLOCK_M", "BLOCK_N", "BLOCK_K", "GROUP_M", "num_stages", "num_warps")
# The choices of the product that Inductor compiled last.
offered = []


def take_turns():
    """Makes Inductor time its candidates only while no other process times anything."""
    from torch._inductor import select_algorithm
    from torch._inductor.runtime.benchmarking import benchmarker

    selector = select_algorithm.AlgorithmSelectorCache
    selector.benchmark = harness.GPU(selector.benchmark)
    benchmarker.benchmark_gpu = harness.GPU(benchmarker.benchmark_gpu)


def note_choices(choices):
    offered[:] = choices
    return choices


def start_worker(path):
    import torch
    from torch._inductor import config, select_algorithm

    tables.load_inductor(path)
    config.max_autotune_gemm_backends = "TRITON"
    config.autotune_num_choices_displayed = 0
    config.max_autotune_report_choices_stats = False
    select_algorithm.add_preprocessing_fn(note_choices)
    take_turns()
    torch.mm(*torch.randn(2, 64, 64, device="cuda"))  # loads CUDA without holding up the others


def describe(entry):
    return {name: int(entry[name]) for name in FIELDS}


def describe_choice(choice):
    return describe(dict(word.split("=") for word in choice.description.split(", ")))


def compare(shape, entries):
    import torch
    from torch._inductor import config

    torch.compiler.reset()
    with harness.GPU:
        operands = harness.linear_operands(*shape)
        torch.cuda.synchronize()
    own = torch.compile(lambda a, b: a @ b, dynamic=False)
    with config.patch({"lookup_table.table": None}):
        own(*operands[0])
    own_candidates = sum(not choice.failed for choice in offered)

    ours = torch.compile(lambda a, b: a @ b, dynamic=False)
    ours(*operands[0])
    listed = [describe(entry) for entry in entries if entry["template_id"] == "triton::mm"]
    assert [describe_choice(choice) for choice in offered] == listed, f"{shape} missed the table"

    with harness.GPU:
        own_us, table_us = harness.race([own, ours], operands, rounds=11)
    return {
        "shape": shape,
        "padded": list(offered[0].layout.size) != list(shape[:2]),
        "own_us": own_us,
        "table_us": table_us,
        "own_candidates": own_candidates,
        "table_candidates": len(listed),
    }


def main():
    context = multiprocessing.get_context("spawn")
    with harness.exported("inductor") as path, tempfile.TemporaryDirectory() as cache:
        os.environ.update(TORCHINDUCTOR_CACHE_DIR=cache, TORCHINDUCTOR_COMPILE_THREADS="1")
        # The keys of padded products follow those of the problems.
        problems = zip(harness.shapes(), json.loads(Path(path).read_text()).values(), strict=False)
        with ProcessPoolExecutor(None, context, start_worker, (path,)) as pool:
            jobs = [pool.submit(compare, *problem) for problem in problems]
            harness.report(job.result for job in as_completed(jobs))


if __name__ == "__main__":
    main()
