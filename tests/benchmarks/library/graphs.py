"""Timing CUDA graphs in PyTorch."""

import statistics

import torch


def capture(work):
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        work()
    torch.cuda.current_stream().wait_stream(stream)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        work()
    return graph


def race(entrants, rounds):
    """The median microseconds of each function in a dict. They take turns, after a warm-up."""
    marks = {name: [] for name in entrants}
    for turn in range(1 + rounds):
        for name in list(entrants)[:: 1 if turn % 2 else -1]:
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            start.record()
            entrants[name]()
            end.record()
            marks[name].append((start, end))
    torch.cuda.synchronize()
    return {
        name: 1e3 * statistics.median(start.elapsed_time(end) for start, end in pairs[1:])
        for name, pairs in marks.items()
    }
