"""`check`: every rule, its advice, and what it says of a legal question."""

import re
import resource
import shlex

import pytest
from conftest import ROOT, Tiletune
from judging import AMD, NVIDIA

WMMA = "AMDWMMALayout(3, True, [[0, 1]], instr_shape=[16, 16, 32]"

# The target and the rest of the question, the rule, and the nearest legal values.
BROKEN = [
    ("sm_90 --dtype bf16 --acc f16 family=wgmma", "instruction", "--acc f32"),
    ("sm_75 --dtype bf16", "instruction", "--dtype f16"),
    ("gfx942 --dtype e4m3", "instruction", "--dtype e4m3fnuz"),
    ("sm_120 family=tcgen05", "instruction", "family=mma"),
    ("sm_90 instr_shape=64,250,16", "instr-shape", "instr_shape=64,248,16"),
    ("sm_90 --dtype s8 instr_shape=64,40,32", "instr-shape", "instr_shape=64,48,32"),
    ("sm_100 instr_shape=256,24,16", "instr-shape", "instr_shape=256,32,16"),
    ("sm_100 --dtype fp8 instr_shape=256,44,32", "instr-shape", "instr_shape=256,48,32"),
    ("gfx942 instr_shape=32,32,16", "instr-shape", "instr_shape=32,32,8"),
    ("sm_90 family=wgmma warps_per_cta=6,1", "warpgroup", "warps_per_cta=4,1"),
    ("gfx942 warps_per_cta=8,4", "threads", "warps_per_cta=8,2"),
    ("sm_90 family=wgmma block=100,128,64", "block-tiling", "block=128,128,64"),
    ("gfx1200 block=64,64,16 k_width=16", "block-tiling", "block=64,64,32"),
    ("sm_90 swizzle=96", "swizzle-mode", "swizzle=64"),
    ("sm_90 family=wgmma block=64,64,32 swizzle=128", "operand-tiling", "swizzle=64"),
    ("sm_90 --layout nn instr_shape=64,24,16 swizzle=32", "operand-tiling", "swizzle=0"),
    ("sm_90 family=wgmma swizzle=128 tiling=64,32", "operand-tiling", "tiling=64,64"),
    ("sm_90 cluster=4,4", "cluster-size", "cluster=2,4"),
    ("sm_80 cluster=2,1", "cluster-size", "cluster=1,1"),
    ("sm_90 family=wgmma block=64,8,64 cluster=2,1", "multicast-slice", "cluster=1,1"),
    ("sm_90 family=wgmma block=128,256,64 warps_per_cta=4,1", "registers", "warps_per_cta=4,2"),
    ("sm_86 block=128,128,64 stages=4", "shared-memory", "stages=3"),
    ("sm_89 setmaxnreg=240", "availability", "(without setmaxnreg)"),
    ("gfx942 warps_per_cta=3,3", "power-of-two", "warps_per_cta=2,2"),
    ("sm_90 --dtype e4m3 --layout nn family=wgmma", "operand-major", "--layout nt"),
    ("sm_80 instr_shape=16,8,16 layout_a=col", "operand-major", "layout_a=row"),
    ("sm_90 satfinite=true", "modifier", "satfinite=false"),
    ("sm_100 instr_shape=256,64,16 cluster=1,2", "cta-group", "cluster=2,2"),
    ("gfx942 'AMDMFMALayout(4, [16, 16, 16], True, [1, 1])'", "layout-version", "version=3"),
    ("gfx90a --dtype f64 element_bitwidth=32", "bitwidth", "element_bitwidth=64"),
    ("gfx942 instr_shape=64,4,64 transposed=false", "mfma-transposed", "transposed=true"),
    ("gfx1200 warp_bases=[[0,2],[1,0]]", "tile-bases", "warp_bases=[[0,1],[1,0]]"),
    (f"gfx1250 '{WMMA}, cga_layout=[[2, 0]])'", "cga-layout", "cga_layout=[[1,0]]"),
    (f"gfx1250 '{WMMA}, cga_layout=[[0, 0, 1]])'", "cga-layout", "cga_layout=[[0,1]]"),
    ("gfx1100 k_width=4", "k-width", "k_width=8"),
    ("gfx942 threads_per_warp=4,8", "scanline", "threads_per_warp=8,8"),
    ("sm_90 family=wgmma vec=4 per_phase=1 max_phase=8", "shared-layout", "vec=8"),
    ("sm_80 ldmatrix=4 vec=4 max_phase=8", "shared-layout", "vec=8"),
    ("sm_90 shape=5,128,80 tiling=64,32", "tile-transform", "shape=5,128,64"),
    (
        "sm_90 shape=128,128 tiling=64,32 permutation=1,0",
        "transpose-transform",
        "permutation=0,1,2,3",
    ),
    ("sm_90 stmatrix=3", "matrix-copy", "stmatrix=2"),
    ("sm_90 matrix=m16n16", "matrix-copy", "matrix=m8n8"),
    ("sm_90 cluster=2,1 cga_layout=[[0,1],[1,0]]", "cga-layout", "cga_layout=[[0,1]]"),
    ("sm_100 block=128,512,64 a_source=tmem", "tensor-memory", "block=128,504,64"),
    ("sm_80 --dtype tf32 mat_shape=8,8,8", "mat-shape", "mat_shape=8,8,4"),
    ("sm_80 cp_async=8 cache=cg", "async-copy", "cp_async=16"),
    ("sm_90 tma_rank=2 tma_mode=im2col", "tma", "tma_rank=3"),
    ("sm_90 tma_box=512,64", "tma", "tma_box=256,64"),
    ("sm_90 tma_box=64,128 swizzle=128", "tma", "tma_box=64,64"),
    ("sm_90 setmaxnreg=230", "setmaxnreg", "setmaxnreg=232"),
    (
        "sm_100 instr_shape=128,256,16 cta_group=1 tmem_columns=128",
        "tensor-memory",
        "tmem_columns=256",
    ),
    ("sm_100 tmem_copy=32x128b tmem_multicast=none", "tmem-copy", "tmem_multicast=warpx4"),
    ("sm_100 tmem_access=16x256b tmem_registers=2", "tmem-access", "tmem_registers=4"),
]
GENERATOR_RULES = {
    "pipeline",
    "loader",
    "split-k",
    "store",
    "index-range",
    "batch-invariance",
    "consumer",
}


def words(question: str) -> list[str]:
    return ["check", "--target", *shlex.split(question)]


@pytest.mark.parametrize(("question", "rule", "nearest"), BROKEN)
def test_a_broken_rule(tiletune: Tiletune, question: str, rule: str, nearest: str) -> None:
    result = tiletune(*words(question), status=1)
    heading, *lines = result.stdout.splitlines()
    facts = dict(line.split(None, 1) for line in lines)
    assert heading == f"illegal on {question.split()[0]}"
    assert (facts["rule"], facts["nearest"]) == (rule, nearest)
    assert facts["source"]
    assert result.stderr == f"tiletune: {facts['reason']} (rule {rule})\n"
    if "without" not in nearest:
        tiletune(*words(f"{question} {nearest}"))


def test_every_rule_is_reached_and_documented() -> None:
    rules = set(re.findall(r'X\(\w+, "([\w-]+)"', (ROOT / "kernels/spec/rule.h").read_text()))
    assert {rule for _, rule, _ in BROKEN} == rules - GENERATOR_RULES
    manual = (ROOT / "docs/check.md").read_text()
    assert [rule for rule in rules - GENERATOR_RULES if f"`{rule}`" not in manual] == []


def test_several_mistakes_are_mended_together(tiletune: Tiletune) -> None:
    question = "sm_90 instr_shape=64,100,16 block=100,192,64 swizzle=100 stages=9"
    (row,) = tiletune.json(*words(question), status=1)
    assert (row["legal"], row["rule"]) == (False, "instr-shape")
    assert list(row["nearest"]) == ["instr_shape", "block", "swizzle", "stages"]
    tiletune(*words(question), *(f"{key}={value}" for key, value in row["nearest"].items()))


@pytest.mark.parametrize(
    ("question", "default", "shown"),
    [
        ("gfx1250 --dtype fp8", [16, 16, 128], [16, 16, 128]),
        ("gfx1250 --dtype fp8 block=64,64,64", None, [16, 16, 64]),
        ("gfx1200 --dtype s4 block=32,32,64", [16, 16, 32], [16, 16, 32]),
        ("gfx950 block=64,64,32 warps_per_cta=2,2", [32, 32, 16], [32, 32, 16]),
        ("gfx950 block=64,64,32 warps_per_cta=4,1", [16, 16, 32], [16, 16, 32]),
        ("sm_90 block=128,192,64", [64, 192, 16], [64, 192, 16]),
    ],
)
def test_the_default_instruction(
    tiletune: Tiletune, question: str, default: list[int] | None, shown: list[int]
) -> None:
    (row,) = tiletune.json(*words(question))
    assert (row["default_instr_shape"], row["instr_shape"]) == (default, shown)


@pytest.mark.parametrize(
    ("dtype", "k", "vec"),
    [
        ("f16", 16, 8),
        ("bf16", 16, 8),
        ("tf32", 8, 4),
        ("s8", 32, 16),
        ("s4", 64, 32),
        ("b1", 256, 128),
    ],
)
def test_tritons_shapes_by_type(tiletune: Tiletune, dtype: str, k: int, vec: int) -> None:
    (row,) = tiletune.json(*words(f"sm_80 --dtype {dtype}"))
    assert (row["instr_shape"], row["mat_shape"], row["vec"]) == ([16, 8, k], [8, 8, vec], vec)


def test_relatives_have_their_own_limits(tiletune: Tiletune) -> None:
    tiletune(*words("sm_87 block=128,128,64 stages=5"))
    tiletune(*words("sm_86 block=128,128,64 stages=5"), status=1)
    tiletune(*words("sm_100 --dtype s8 family=tcgen05"))
    tiletune(*words("sm_103 --dtype s8 family=tcgen05"), status=1)
    tiletune(*words("sm_80 loader=tma"), status=1)
    tiletune(*words("sm_80 loader=async"))
    assert tiletune.json(*words("gfx1151"))[0]["gluon"].startswith("AMDWMMALayout(version=1,")


@pytest.mark.parametrize(
    ("question", "legal"),
    [
        ("gfx908 block=256,256,32 warps_per_cta=2,2", True),
        ("gfx908 block=256,256,32 warps_per_cta=4,4", True),
        ("gfx908 block=256,384,32 warps_per_cta=4,4", False),
        ("gfx90a block=256,384,32 warps_per_cta=4,4", True),
        ("gfx90a block=256,512,32 warps_per_cta=4,4", False),
    ],
)
def test_gfx908_has_registers_just_for_sums(tiletune: Tiletune, question: str, legal: bool) -> None:
    (row,) = tiletune.json(*words(question), status=None)
    assert row.get("rule") == (None if legal else "registers")


def test_the_judges_see_every_target(tiletune: Tiletune) -> None:
    message = tiletune.error(*words("sm_70"), status=2)
    assert message.endswith("unknown target 'sm_70'; the targets are " + ", ".join(NVIDIA + AMD))


def test_spellings(tiletune: Tiletune) -> None:
    assert tiletune.json(*words("gfx942:sramecc+:xnack- --dtype fp8"))[0]["dtype"][0] == "e4m3fnuz"
    assert tiletune.json(*words("SM_90a --dtype fp8 swizzle=16"))[0]["dtype"][0] == "e4m3"
    forms = [
        [
            "ttgl.amd.AMDWMMALayout(\n  version=2,\n  transposed=True,\n"
            "  warp_bases=((0, 1), (2, 0)), reg_bases=[[1, 0]], cga_layout=[],\n)"
        ],
        ["AMDWMMALayout(2, True, [2, 2], None, [2, 1])"],
        [
            "# RDNA 4 (wave32)\n  mma: gl.constexpr = gl.amd.AMDWMMALayout(2,  # version, [1]\n"
            "  True, [2, 2], None, [2, 1]),\n"
        ],
        [
            "smem = SwizzledSharedLayout(8, 1, 8, [1, 0])\n"
            "mma = AMDWMMALayout(2, True, [2, 2]) tiles_per_warp=2,1"
        ],
        ["transposed=true warp_bases=[[0, 1], [2, 0]]", "reg_bases=[[1,0]]"],
        ["transposed=1", "warps_per_cta=2x2", "tiles_per_warp=2,1"],
    ]
    names = {tiletune.json(*words("gfx1201"), *form)[0]["mangled"] for form in forms}
    assert names == {"WMMA_2_True_0~1_2~0_1~0_16_16_16__2_WMMA"}


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("colour=red", "unknown key 'colour'"),
        ("128x128x64", "neither key=value nor a Gluon constructor"),
        ("block=128,128", "three numbers"),
        ("cache=all", "give one of ca, cg"),
        ("tiling=", "give 1 to 8 numbers"),
        ("warp_bases=0,1", "such as [[0,1],[1,0]]"),
        ("warp_bases=[[0,1]", "such as [[0,1],[1,0]]"),
        ("--dtype=f17", "dtype is 'f17'"),
        ("--layout=xx", "nn, nt, tn, tt"),
        ("block=[1 28, 128, 64]", "block=1 28,128,64"),
        ("#mma = #ttg.amd_mfma<{version = 3}>", "neither key=value nor a Gluon constructor"),
        ("NVMMASharedLayout(128, 16, transposed=TRANS_B)", "transposed=TRANS_B"),
        ("SliceLayout(0)", "unknown layout 'SliceLayout'"),
        ("AMDMFMALayout(3, [16, 16, 16]", "not a whole constructor"),
        ("AMDMFMALayout(3, [16, 16, 16])", "AMDMFMALayout: transposed is missing"),
        ("AMDMFMALayout(3, [16, 16, 16], True, [WARPS, 1])", "warps_per_cta=WARPS,1"),
        ("AMDMFMALayout(3, version=3)", "unexpected argument 'version=3'"),
        ("SwizzledSharedLayout(1, 1, 1, [1, 0], [], 1, 1, 1, 1, 1)", "unexpected argument '1'"),
        ("AMDWMMALayout(2, True, [], rank=3)", "rank=2"),
        ("DotOperandLayout(0, mma, 8)", "'mma' is not a whole constructor"),
        ("NVMMADistributedLayout([1, 0], [1, 1], [16, 16])", "give version [2, 0]"),
    ],
)
def test_bad_input(tiletune: Tiletune, argument: str, cause: str) -> None:
    assert cause in tiletune.error(*words("gfx942"), argument, status=2)


def test_a_thread_may_hold_a_long_row(tiletune: Tiletune) -> None:
    rows = "BlockedLayout([1, 128], [32, 1], [4, 1], [0, 1])"
    assert "a cell is 1 x 128" in tiletune("layout", "--target", "sm_100", rows).stdout
    line = "BlockedLayout([1, 128], [1, 32], [4, 1], [1, 0])"
    tiletune(*words("sm_100"), line)
    assert "too long to draw" in tiletune.error("layout", "--target", "sm_100", line, status=2)


def test_the_target_is_required(tiletune: Tiletune) -> None:
    assert "--target" in tiletune.error("check", "stages=2", status=2)


@pytest.mark.parametrize(
    "question",
    [
        "sm_90 instr_shape=64,256,16 warps_per_cta=8,1 block=128,256,64 swizzle=128 stages=4",
        "sm_100 block=1000,1000,1000 warps_per_cta=7,7 swizzle=100 stages=32 cluster=9,9",
    ],
)
def test_answers_within_15_ms(tiletune: Tiletune, question: str) -> None:
    """Processor time, and the least of several runs, so that other work does not count."""
    times = []
    for _ in range(20):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        tiletune(*words(question), status=None)
        times.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    assert min(times) < 0.015
