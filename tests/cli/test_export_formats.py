"""The formats of other programs: what each passes on, how it spells that, and `tune --for`."""

import json
import random
from pathlib import Path
from typing import Any

import jsonschema
import pytest
from conftest import Tiletune
from judging import outside_data

PLAIN = "warps_per_cta=4,1 tiles_per_warp=1,1 swizzle=128 stages=3 cluster=1,1 split_k=1 group_m=4"
MFMA = "family=mfma instr_shape=16,16,16 warps_per_cta=2,2 stages=2"
CONSUMERS = ["inductor", "triton", "gluon", "mosaic", "aiter"]


def config(block: str, words: str = "") -> str:
    return f"{PLAIN} instr_shape=64,{block.split(',')[1]},16 block={block} {words}"


def seed(tiletune: Tiletune, shape: str, *configs: str, **update: Any) -> None:
    """Trials that get slower in the order given. The first is the winner."""
    trials = [[each, 10.0 + i] for i, each in enumerate(configs)]
    tiletune.seed(shape, winner=trials[0], trials=trials[::-1], **update)


def export(tiletune: Tiletune, name: str, *args: object) -> Any:
    return json.loads(tiletune("export", "--format", name, *args).stdout)


def blocks(tiletune: Tiletune) -> list[list[int]]:
    (entry,) = export(tiletune, "triton")["entries"]
    return [[each["kwargs"][f"BLOCK_SIZE_{x}"] for x in "MNK"] for each in entry["configs"]]


def test_a_short_list_has_the_best_trial_of_each_tile(tiletune: Tiletune) -> None:
    listed = ["64,96,64", "64,64,128", "64,64,64", "128,64,64", "64,128,64", "64,32,64"]
    seed(tiletune, "512x512x512", *map(config, listed))
    assert blocks(tiletune) == [[64, 64, 128], [128, 64, 64], [64, 128, 64]]


def test_the_order_is_winner_then_heats_then_stale_trials(tiletune: Tiletune) -> None:
    winner, finalist, other, stale, broken = (config(f"64,{n},64") for n in (16, 32, 64, 128, 256))
    tiletune.seed("512x512x512", trials=[[stale, 1.0], [broken, 1.0]], driver="1.0")
    trials = [[finalist, 12.0, 8.0], [other, 9.0, 9.0], [broken, "wrong", "at 0,0"]]
    tiletune.seed("512x512x512", winner=[winner, 11.0], trials=trials, run=2)
    assert [n for _, n, _ in blocks(tiletune)] == [16, 32, 64]


# The format, a config that it passes on, and changes that each make it refuse.
RULES = [
    (
        "triton",
        config("128,64,64"),
        "block=192,64,64; block=128,48,64; block=8,64,64; block=128,64,96; warps_per_cta=12,1; "
        "cluster=2,1; cluster=1,2; split_k=2; pingpong=true; stages=10; family=simt",
    ),
    ("inductor", config("128,64,64"), "split_k=2; block=192,64,64"),
    (
        "gluon",
        config("256,64,64", "warps_per_cta=8,1"),
        "block=32,64,64 warps_per_cta=4,1; swizzle=0; cluster=2,1; split_k=2; block=384,64,64",
    ),
    (
        "mosaic",
        config("128,128,64", "warps_per_cta=8,1"),
        "warps_per_cta=4,1; swap=true; cluster=2,2; split_k=2; pingpong=true; family=mma; "
        "stages=7; block=128,32,64; block=128,320,64; block=128,128,160; "
        "block=512,128,64 stages=2; block=256,128,64 cluster=2,1",
    ),
    (
        "aiter",
        config("64,64,64", f"{MFMA} split_k=4"),
        "instr_shape=4,64,4; split_k=5; split_k=16; block=256,256,128; warps_per_cta=3,1",
    ),
]


@pytest.mark.parametrize(("name", "good", "changes"), RULES, ids=[rule[0] for rule in RULES])
def test_nothing_is_rounded(tiletune: Tiletune, name: str, good: str, changes: str) -> None:
    where = {"aiter": {"target": "gfx942"}, "mosaic": {"layout": "nn"}}.get(name, {})
    seed(tiletune, "768x768x768", *(f"{good} {change}" for change in changes.split(";")), **where)
    message = tiletune.error("export", "--format", name, "-o", "out", status=1)
    assert f"none of its trials; run 'tiletune tune --for {name} --timing chained'" in message
    assert not (tiletune.folder / "out").exists()
    tiletune.seed("768x768x768", trials=[[good, 99.0]], **where)
    assert export(tiletune, name)


@pytest.mark.parametrize(
    ("name", "fields", "reason"),
    [
        ("triton", {"dtype": "u8"}, "does not multiply u8"),
        ("inductor", {"dtype": "e4m3"}, "is for f16, bf16"),
        ("inductor", {"out": "f32"}, "default sums and output"),
        ("inductor", {"epilogue": "bias+gelu"}, "no other epilogue"),
        ("inductor", {"k": "8192"}, "K is 64 times"),
        ("mosaic", {}, "--layout nn"),
        ("mosaic", {"layout": "nn", "ldc": "136"}, "no padding"),
        ("mosaic", {"layout": "nn", "m": "100"}, "multiple of 64"),
        ("mosaic", {"layout": "nn", "target": "sm_80"}, "only on sm_90"),
        ("aiter", {}, "only for gfx942"),
        ("aiter", {"target": "gfx942", "layout": "nn"}, "layout nt"),
        *((name, {"batch_invariant": "true"}, "would not carry over") for name in CONSUMERS),
    ],
)
def test_a_problem_that_is_not_the_consumers(
    tiletune: Tiletune, name: str, fields: dict[str, str], reason: str
) -> None:
    seed(tiletune, "128x128x128", config("64,64,64"), **fields)
    assert reason in tiletune.error("export", "--format", name, status=1)


def test_what_is_left_out_is_reported(tiletune: Tiletune) -> None:
    seed(tiletune, "64x64x64", config("64,64,64"))
    seed(tiletune, "64x96x64", config("64,96,64"))
    result = tiletune("export", "--format", "triton")
    assert [entry["problem"]["n"] for entry in json.loads(result.stdout)["entries"]] == [64]
    assert result.stderr.startswith("left out 64x96x64 bf16 nt, chained: Triton can express none")
    named = tiletune.error("export", "--format", "triton", "64x64x64", "64x96x64", status=1)
    assert named.startswith("tiletune: 64x96x64")
    assert "no problem can be exported" in tiletune.error("export", "--format", "aiter", status=1)


def test_separated_times_are_preferred(tiletune: Tiletune) -> None:
    for timing, n in [("hot", 16), ("separated", 32), ("chained", 64)]:
        seed(tiletune, "64x64x64", config(f"64,{n},64"), timing=timing)
    assert blocks(tiletune) == [[64, 32, 64]]
    assert export(tiletune, "triton", "--timing", "hot")["entries"][0]["timing"] == "hot"


@pytest.mark.parametrize("name", CONSUMERS)
def test_the_order_of_tuning_does_not_show(tmp_path: Path, name: str) -> None:
    tied = [[config(f"128,{n},64", "warps_per_cta=8,1"), 5.0] for n in (64, 128, 256)]
    where = {"target": "gfx950"} if name == "aiter" else {"layout": "nn"}
    outputs = set()
    for order in (1, -1):
        tiletune = Tiletune(tmp_path / str(order))
        tiletune.folder.mkdir()
        for shape in ["256x256x256", "128x512x256"][::order]:
            tiletune.seed(shape, winner=tied[1], trials=tied[::order], **where)
        outputs.add(tiletune("export", "--format", name).stdout)
    assert len(outputs) == 1


def test_inductor_keys(tiletune: Tiletune) -> None:
    """tests/gpu/consumer_cases.py has PyTorch look such keys up."""
    problems = [
        {"layout": "nn"},
        {"epilogue": "bias"},
        {"layout": "tn", "lda": "136", "dtype": "f16"},
        {"layout": "nn", "batch": "4", "dtype": "tf32"},
        {"dtype": "s8"},
    ]
    for fields in problems:
        seed(tiletune, "128x256x512", config("64,64,64"), **fields)
    a, b = "[128, 512], [512, 1])", "[512, 256], [1, 512])"
    bf16, f16, f32, s8 = (f"(torch.{each}," for each in ("bfloat16", "float16", "float32", "int8"))
    table = export(tiletune, "inductor")
    assert {key: [each["template_id"] for each in table[key]] for key in table} == {
        f"({bf16} {a}, {bf16} [512, 256], [256, 1]))+mm": ["triton::mm", "aten::mm"],
        f"({bf16} [128, 256], [0, 1]), {bf16} {a}, {bf16} {b})+alpha=1&beta=1+addmm": [
            "triton::mm",
            "aten::addmm",
            "aten::bias_addmm",
        ],
        f"({bf16} {a}, {bf16} {b})+mm": ["triton::mm", "aten::mm"],
        f"({f16} [128, 512], [1, 136]), {f16} [512, 256], [256, 1]))+mm": [
            "triton::mm",
            "aten::mm",
        ],
        f"({f32} [4, 128, 512], [65536, 512, 1]), {f32} [4, 512, 256], [131072, 256, 1]))+bmm": [
            "triton::bmm",
            "aten::bmm",
        ],
        f"({s8} {a}, {s8} {b})+int_mm": ["triton::mm", "aten::_int_mm"],
    }


def test_inductor_entries(tiletune: Tiletune) -> None:
    seed(tiletune, "64x64x192", config("64,32,64"), config("64,64,128"))
    seed(tiletune, "64x64x192", config("16,16,64"), epilogue="bias")
    table = export(tiletune, "inductor")
    ((even, ragged, _),) = (table[key] for key in table if key.endswith("+mm"))
    assert even == {
        "template_id": "triton::mm",
        "BLOCK_M": 64,
        "BLOCK_N": 32,
        "BLOCK_K": 64,
        "GROUP_M": 4,
        "num_stages": 3,
        "num_warps": 4,
        "EVEN_K": True,
        "ACC_TYPE": "tl.float32",
        "USE_FAST_ACCUM": False,
    }
    assert (ragged["BLOCK_K"], ragged["EVEN_K"]) == (128, False)


def test_inductor_finds_what_it_has_padded(tiletune: Tiletune) -> None:
    seed(tiletune, "777x512x256", config("64,64,64"))
    seed(tiletune, "1x512x252", config("64,64,64"))
    even = {
        key.replace("torch.bfloat16, ", ""): choices[0]["EVEN_K"]
        for key, choices in export(tiletune, "inductor").items()
    }
    assert even == {
        "(([777, 256], [256, 1]), ([256, 512], [1, 256]))+mm": True,
        "(([784, 256], [256, 1]), ([256, 512], [1, 256]))+mm": True,
        "(([1, 252], [252, 1]), ([252, 512], [1, 252]))+mm": False,
        "(([1, 256], [256, 1]), ([256, 512], [512, 1]))+mm": True,
    }


def test_mosaic_divides_the_block_between_two_warpgroups(tiletune: Tiletune) -> None:
    tall = config("256,96,32", "warps_per_cta=8,1 cluster=1,2")
    wide = config("64,256,64", "warps_per_cta=4,2")
    seed(tiletune, "768x768x768", tall, wide, layout="nn")
    common = {
        "max_concurrent_steps": 3,
        "epi_tile_m": 64,
        "grid_minor_dim": 0,
        "grid_tile_width": 4,
    }
    names = "tile_m", "tile_n", "tile_k", "epi_tile_n", "wg_dimension", "cluster_dimension"
    assert export(tiletune, "mosaic")["entries"][0]["configs"] == [
        common | dict(zip(names, values, strict=True))
        for values in [(128, 96, 32, 32, 0, 1), (64, 128, 64, 64, 1, None)]
    ]


def aiter_choice(file: dict[str, Any], m: int) -> Any:
    """By the loader's rules: the least bound from above, the greatest from below, then "any"."""
    bounds = [1, *(2**i for i in range(2, 14))]
    keys = [f"M_LEQ_{each}" for each in bounds if m <= each]
    keys += [f"M_GEQ_{each}" for each in reversed(bounds) if m >= each]
    return file[next(key for key in [*keys, "any"] if key in file)]


def test_aiter_finds_each_problems_config(tiletune: Tiletune) -> None:
    """`group_m` tells the configs apart."""
    sizes = [1, 2, 20, 32, 33, 1000, 9000]
    for group, m in enumerate(sizes, 1):
        seed(
            tiletune, f"{m}x128x512", config("32,32,64", f"{MFMA} group_m={group}"), target="gfx942"
        )
    seed(tiletune, "16x256x512", config("32,32,64", f"{MFMA} group_m=9"), target="gfx942")
    result = tiletune("export", "--format", "aiter", "-o", "configs/gemm")
    assert result.stderr == (
        "left out 20x128x512 bf16 nt, chained: its key goes to 32x128x512 bf16 nt, chained\n"
    )
    files = {
        each.name: json.loads(each.read_text()) for each in tiletune.folder.glob("configs/*/*")
    }
    assert files == export(tiletune, "aiter")
    many, one = (files.pop(f"gfx942-GEMM-A16W16-N={n}-K=512.json") for n in (128, 256))
    assert not files
    served = [aiter_choice(many, m)["GROUP_SIZE_M"] for m in [*sizes, 5000]]
    assert served == [1, 2, 4, 4, 5, 6, 7, 7]
    assert {aiter_choice(one, m)["GROUP_SIZE_M"] for m in (1, 16, 17, 10**6)} == {9}
    assert export(tiletune, "aiter-nested")["GEMM-A16W16-N=256-K=512.json"] == one


def test_aiter_keeps_every_exported_split(tiletune: Tiletune) -> None:
    """Its loader gives each part whole K tiles, and changes a config that leaves one without."""
    rng = random.Random(1)
    for n in range(1, 41):
        words = f"{MFMA} split_k={rng.randint(1, 8)}"
        seed(
            tiletune, f"16x{n}x{rng.randint(32, 1200)}", config("16,16,64", words), target="gfx950"
        )
    files = export(tiletune, "aiter")
    assert 10 < len(files) < 40
    for name, file in files.items():
        k, parts = int(name.removesuffix(".json").split("K=")[1]), file["any"]["NUM_KSPLIT"]
        tiles = -(-k // 64)
        assert k / parts > 63
        assert len(range(0, tiles, -(-tiles // parts))) == parts


@pytest.mark.parametrize(
    ("target", "words"),
    [("gfx950", MFMA), ("gfx1250", "family=wmma instr_shape=16,16,32")],
)
def test_aiter_entries_are_like_its_own(tiletune: Tiletune, target: str, words: str) -> None:
    name = f"{target}-GEMM-A16W16-N=128-K=2880.json"
    theirs = json.loads(outside_data(f"workloads/samples/export-aiter/{name}").read_text())
    seed(tiletune, "16x128x2880", config("32,32,64", words), target=target)
    ours = export(tiletune, "aiter")[name]
    assert ours["any"].keys() == theirs["any"].keys()


def test_t4_passes_its_schema(tiletune: Tiletune) -> None:
    schema = json.loads(outside_data("workloads/samples/export-t4/results-schema.json").read_text())
    failures = ["not-built", "wrong", "out-of-bounds", "fault", "timeout"]
    trials = [[config(f"64,64,{64 * i}"), each, "why"] for i, each in enumerate(failures, 2)]
    good = [config("64,64,64"), 12.5]
    tiletune.seed("64x64x64", winner=good, trials=[good, *trials])
    results = export(tiletune, "t4")
    jsonschema.validate(results, schema)
    rows = sorted(results["results"], key=lambda row: row["configuration"]["block"])
    invalidities = "correct compile correctness correctness runtime timeout"
    assert [row["invalidity"] for row in rows] == invalidities.split()
    assert [row["correctness"] for row in rows] == [1, 0, 0, 0, 0, 0]
    assert rows[0]["measurements"] == [{"name": "time", "value": 0.0125, "unit": "ms"}]
    del rows[0]["times"]
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(results, schema)


def test_tune_for_adds_what_an_export_lacks(tiletune: Tiletune) -> None:
    problem = ["128x128x128", "--layout", "nn", "--device", "sim:sm_90"]
    tune = ["tune", *problem, "--effort", "quick"]
    tiletune(*tune, "--set", "split_k=2")
    before = tiletune.json("query", *problem, "--trials")
    assert "tune --for mosaic" in tiletune.error("export", *problem, "--format", "mosaic", status=1)
    assert "narrowed" in tiletune(*tune, "--for", "mosaic").stderr
    after = tiletune.json("query", *problem, "--trials")
    new = [row["config"] for row in after if row["config"]["split_k"] == 1]
    assert len(after) > len(before)
    assert all(each["warps_per_cta"] in ([8, 1], [4, 2]) and not each["swap"] for each in new)
    result = tiletune("export", *problem, "--format", "mosaic")
    assert "estimated" in result.stderr
    assert json.loads(tiletune("export", *problem).stdout)["entries"][0]["effort"] == "none"


@pytest.mark.parametrize(
    ("words", "status", "reason"),
    [
        ("--for mosaic", 1, "--layout nn"),
        ("--for triton --set split_k=2", 1, "Triton cannot express"),
        ("--for gluon --batch-invariant", 1, "would not carry over"),
        ("--for triton --for gluon", 2, "give one --for"),
        ("--for cutlass", 2, "unknown format 'cutlass'"),
    ],
)
def test_tune_for_refuses(tiletune: Tiletune, words: str, status: int, reason: str) -> None:
    result = tiletune("tune", "64x64x256", "--device", "sim:sm_90", *words.split(), status=status)
    assert reason in result.stderr.splitlines()[-1]
