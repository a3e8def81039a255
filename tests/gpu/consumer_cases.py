"""Exported tables in PyTorch and Triton. tests/benchmarks/consumers has Gluon, JAX and the times.

test_pytorch.py runs these. The configs come from the simulator, since any valid one will do.
"""

import json
import logging

import pytest
import torch
import triton
import triton.language as tl
from tiletune import tables
from torch._inductor import config, select_algorithm, utils, virtualized

SIMULATOR = "--device", "sim:sm_90"
TYPES = {"bf16": torch.bfloat16, "f16": torch.float16, "tf32": torch.float32, "s8": torch.int8}

# K is no multiple of any block's, so that a wrong EVEN_K shows.
CALLS = {
    "linear": ("128x256x208", lambda a, b, bias: a @ b),
    "strided": ("128x256x208 --layout tn --lda 136 --dtype f16", lambda a, b, bias: a @ b),
    "padded": ("125x251x203", lambda a, b, bias: a @ b),
    "bias": ("128x256x208 --epilogue bias", lambda a, b, bias: torch.addmm(bias, a, b)),
    "unfused bias": (
        "128x256x208 --epilogue bias",
        lambda a, b, bias: torch.addmm(bias, a, b).relu(),
    ),
    "batch": ("128x256x208 --layout nn --batch 3 --dtype tf32", lambda a, b, bias: a @ b),
    "integers": ("128x256x208 --dtype s8", lambda a, b, bias: torch._int_mm(a, b)),
}


def exported(tiletune, name, *problem):
    tiletune("tune", *problem, *SIMULATOR, "--for", name)
    tiletune("export", *problem, *SIMULATOR, "--format", name, "-o", "table.json")
    return tiletune.folder / "table.json"


def operand(problem, index):
    """Of small integers, whose products are exact."""
    shape = [problem[x] for x in ("mk", "kn")[index]]
    transposed = problem["layout"][index] == "t"
    rows, columns = shape[::-1] if transposed else shape
    stored = torch.randint(-1, 2, (problem["batch"], rows, problem[("lda", "ldb")[index]]))
    matrix = stored.to("cuda", TYPES[problem["dtype"]])[..., :columns].squeeze(0)
    return matrix.mT if transposed else matrix


@pytest.mark.parametrize("backends", ["TRITON", "ATEN,TRITON"])
@pytest.mark.parametrize(("options", "function"), CALLS.values(), ids=CALLS)
def test_inductor_uses_the_table(tiletune, caplog, options, function, backends):
    words = options.split()
    path = exported(tiletune, "inductor", *words)
    problem = tiletune.json("shapes", *words)[0]["problem"]
    a, b = operand(problem, 0), operand(problem, 1)
    bias = torch.randint_like(b[..., 0, :], -1, 2)
    offered = []
    tables.load_inductor(path)
    torch.compiler.reset()
    logger = logging.getLogger("torch._inductor.lookup_table.choices")
    logger.addHandler(caplog.handler)
    with (
        utils.fresh_cache(),
        config.patch(max_autotune_gemm_backends=backends, force_shape_pad=True),
        caplog.at_level(logging.DEBUG, logger.name),
    ):
        select_algorithm.add_preprocessing_fn(lambda choices: offered.extend(choices) or choices)
        result = torch.compile(function, dynamic=False)(a, b, bias)
    logger.removeHandler(caplog.handler)
    select_algorithm.clear_preprocessing_fns()

    assert "lookup hit" in caplog.text
    assert "lookup miss" not in caplog.text
    listed = next(iter(json.loads(path.read_text()).values()))
    kinds = [isinstance(each, select_algorithm.TritonTemplateCaller) for each in offered]
    assert sum(kinds) == sum("BLOCK_M" in each for each in listed)
    assert all(kinds) == (backends == "TRITON")
    assert torch.equal(result, function(a, b, bias))


@pytest.mark.parametrize(("dynamic", "hits"), [("", True), ("M", True), ("K", False)])
def test_inductor_gets_no_config_for_a_dynamic_k(tiletune, monkeypatch, dynamic, hits):
    """It stops at the lookup, so the tensors may be on the CPU."""
    path = exported(tiletune, "inductor", "128x256x256", "--layout", "nn")
    tables.load_inductor(path)
    choices, found = type(virtualized.V.choices), []

    def look_up(self, _, inputs, templates, name, *rest):
        found.append(self.lookup_template_configs(inputs, name, ["triton::mm"]))
        raise RuntimeError("that is all")

    monkeypatch.setattr(choices, "_finalize_template_configs", look_up)
    monkeypatch.setattr(choices, "_get_lookup_table", lambda _: config.lookup_table.table)
    monkeypatch.setattr(choices, "_get_device_key", lambda *_: "any")
    a, b = (torch.ones(rows, 256, dtype=torch.bfloat16) for rows in (128, 256))
    for tensor, axis in {"": [], "M": [(a, 0)], "K": [(a, 1), (b, 0)]}[dynamic]:
        torch._dynamo.mark_dynamic(tensor, axis)
    torch.compiler.reset()
    with utils.fresh_cache(), pytest.raises(Exception, match="that is all"):
        torch.compile(lambda a, b: a @ b)(a, b)
    assert bool(found[0]) == hits


def test_triton_autotunes_among_the_tables_configs(tiletune):
    table = tables.Table(exported(tiletune, "triton", "256x256x256"))
    fallback = triton.Config({f"BLOCK_SIZE_{x}": 16 for x in "MNK"} | {"GROUP_SIZE_M": 63})

    @table.autotune([fallback])
    @triton.jit
    def kernel(
        out, M, N, K, BLOCK_SIZE_M: tl.constexpr, BLOCK_SIZE_N: tl.constexpr,
        BLOCK_SIZE_K: tl.constexpr, GROUP_SIZE_M: tl.constexpr,
    ):  # fmt: skip
        tl.store(out, GROUP_SIZE_M)

    out = torch.zeros(1, dtype=torch.int32, device="cuda")
    kernel[1,](out, 256, 256, K=256)
    assert list(kernel.configs_timings) == table.configs(256, 256, 256)
    kernel[1,](out, 257, 256, K=256)
    assert out.item() == 63
