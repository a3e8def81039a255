"""test_pytorch.py runs these, beside a bundle for 16x256x512."""

import copy
from concurrent.futures import ThreadPoolExecutor

import pytest
import tiletune
import torch
from tiletune import library
from torch import nn


@pytest.fixture(scope="module", autouse=True)
def bundle():
    tiletune.load("kernels.bundle", even_if_slower=True)


@pytest.fixture
def usage():
    tiletune.usage().clear()
    return tiletune.usage()


def signs(*shape, dtype=torch.bfloat16):
    return torch.randint(-1, 2, shape, device="cuda").to(dtype)


def exact(x, weight, bias=None):
    return (x.double() @ weight.double().T + (0 if bias is None else bias.double())).to(x.dtype)


@pytest.mark.parametrize("rows", [(), (1,), (16,), (3, 5), (127,)])
@pytest.mark.parametrize(("k", "biased"), [(512, False), (512, True), (509, False), (1024, False)])
def test_hits_are_exact(usage, rows, k, biased):
    operands = signs(*rows, k), signs(256, k), signs(256) if biased else None
    assert torch.equal(tiletune.linear(*operands), exact(*operands))
    assert (usage.hits.total(), usage.misses) == (1, {})


def test_views_are_served(usage):
    weight = signs(256, 512)
    for x in (signs(4, 7, 512)[:, -1], signs(512, 16).T, signs(8 * 512 + 1)[1:].view(8, 512)):
        assert torch.equal(tiletune.linear(x, weight), exact(x, weight))
    assert usage.hits.total() == 3


def test_tf32_only_where_pytorch_allows_it(usage):
    x, weight = signs(16, 512, dtype=torch.float32), signs(512, 256, dtype=torch.float32).T
    for precision in ("high", "highest"):
        torch.set_float32_matmul_precision(precision)
        assert torch.equal(tiletune.linear(x, weight), exact(x, weight))
        assert usage.hits.total() == 1


def test_misses_go_to_pytorch(usage):
    x, weight = signs(16, 512), signs(256, 512)
    for operands in (
        (x, weight[:100]),
        (x.half(), weight.half()),
        (x.cpu(), weight.cpu()),
        (x, signs(256 * 512 + 1)[1:].view(256, 512)),
    ):
        assert torch.equal(tiletune.linear(*operands), exact(*operands))
    with torch.autocast("cuda", torch.float16):
        assert tiletune.linear(x, weight).dtype == torch.float16
    tiletune.linear(x, weight.requires_grad_()).sum().backward()
    assert torch.equal(weight.grad[0], x.sum(0))
    assert (usage.hits, len(usage.misses)) == ({}, 6)
    assert tiletune.linear(x[:0], weight.detach()).shape == (0, 256)


def test_graphs_streams_and_threads(usage):
    x, weight = signs(16, 509), signs(256, 509)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = tiletune.linear(x, weight)
    x.copy_(signs(16, 509))
    graph.replay()
    assert torch.equal(result, exact(x, weight))

    def on_own_stream(m):
        with torch.cuda.stream(torch.cuda.Stream()):
            x = signs(m, 509)
            return torch.equal(tiletune.linear(x, weight), exact(x, weight))

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(on_own_stream, range(1, 100)))
    assert not usage.misses


@torch.no_grad()
def test_a_patched_model_compiles(usage):
    stock = nn.Sequential(nn.Linear(512, 256), nn.ReLU(), nn.Linear(256, 8)).cuda().bfloat16()
    model = copy.deepcopy(stock)
    assert tiletune.patch(model) == 2
    assert model.state_dict().keys() == stock.state_dict().keys()
    compiled = torch.compile(model, fullgraph=True, dynamic=True)
    for x in (signs(16, 512), signs(33, 512)):
        assert torch.equal(compiled(x), model(x))
        torch.testing.assert_close(model(x), stock(x), atol=0.01, rtol=0.02)
    assert usage.hits.total() == usage.misses.total() == 6


def test_batch_invariance_never_falls_back():
    x, weight = (torch.randn(rows, 512, device="cuda").bfloat16() for rows in (5000, 256))
    whole = tiletune.linear(x, weight, batch_invariant=True)
    for m in (1, 17, 300):
        assert torch.equal(tiletune.linear(x[-m:], weight, batch_invariant=True), whole[-m:])
    for other in (weight[:100], weight.clone().requires_grad_()):
        with pytest.raises(library.Error, match="no batch-invariant kernel"):
            tiletune.linear(x, other, batch_invariant=True)
