"""Exported Gluon layouts and Triton configs, as real Triton constructs and compiles them."""

import json
import os
import random
import subprocess
from pathlib import Path
from typing import Any

import pytest
from conftest import ROOT, Tiletune
from judging import BITS as NVIDIA_BITS
from judging import ask

BITS = NVIDIA_BITS | {"e4m3fnuz": 8}

PYTHONS = {
    "3.6": Path(os.environ.get("TILETUNE_TRITON_3_6", ROOT / "build/deps/triton-3.6/bin/python")),
    "later": Path(os.environ.get("TILETUNE_TRITON", ROOT / "build/deps/triton/bin/python")),
}

# Each target's instructions: family, type and shape.
INSTRUCTIONS = {
    "sm_80": "mma f16 16,8,16; mma tf32 16,8,8; mma s8 16,8,32; simt f32 4,8,1",
    "sm_90": "wgmma bf16 64,32,16; wgmma f16 64,8,16; wgmma s8 64,64,32; wgmma tf32 64,16,8",
    "gfx908": "mfma f16 32,32,8; mfma bf16 16,16,8; mfma s8 16,16,16; mfma f32 32,32,2",
    "gfx90a": "mfma bf16 16,16,16; mfma f64 16,16,4; mfma f16 4,64,64",
    "gfx942": "mfma f16 16,16,16; mfma e4m3fnuz 32,32,16; mfma tf32 16,16,8; mfma bf16 64,4,64",
    "gfx950": "mfma bf16 32,32,16; mfma e4m3 16,16,128; mfma s8 32,32,32; mfma f16 16,16,32",
    "gfx1100": "wmma f16 16,16,16; wmma s8 16,16,16; wmma bf16 16,16,16; simt f32 4,8,1",
    "gfx1200": "wmma bf16 16,16,16; wmma e4m3 16,16,16; wmma s8 16,16,16",
    "gfx1250": "wmma f16 16,16,32; wmma e4m3 16,16,64; wmma f32 16,16,4; wmma s8 16,16,64",
}
MNEMONICS = {
    "wgmma": "wgmma.mma_async",
    "mma": "mma.sync",
    "mfma": "v_mfma",
    "wmma": "v_wmma",
}
DRAWS = 24


def draw_config(rng: random.Random, family: str, dtype: str, shape: str) -> dict[str, Any]:
    instruction = [int(each) for each in shape.split(",")]
    groups, tiles, repeats = ([rng.choice((1, 2)) for _ in "mn"] for _ in range(3))
    swap = family != "simt" and rng.random() < 0.3
    transposed = instruction[1] == 4 or (instruction[0] != 4 and rng.random() < 0.5)
    block = [instruction[i] * groups[i] * tiles[i] * repeats[i] for i in (0, 1)]
    return {
        "family": family,
        "instr_shape": instruction,
        "warps_per_cta": [groups[0] * (4 if family == "wgmma" else 1), groups[1]],
        "tiles_per_warp": tiles,
        "block": [*(block[::-1] if swap else block), rng.choice((512, 1024, 2048)) // BITS[dtype]],
        "swizzle": rng.choice((0, 32, 64, 128)),
        "swap": swap,
        "transposed": family in ("mfma", "wmma") and transposed,
        "loader": "tma" if family == "wgmma" else "registers",
    }


def words(config: dict[str, Any]) -> str:
    values = (",".join(map(str, x)) if isinstance(x, list) else x for x in config.values())
    return " ".join(f"{key}={value}" for key, value in zip(config, values, strict=True))


def export(tiletune: Tiletune, target: str, name: str) -> list[tuple[Any, Any]]:
    """Seeded configs, one a problem. Gives those that were exported, each with its entry."""
    rng, choices, configs = random.Random(target), INSTRUCTIONS[target].split(";"), {}
    for m in range(1, DRAWS + 1):
        family, dtype, shape = choices[m % len(choices)].split()
        configs[m] = draw_config(rng, family, dtype, shape)
        winner = [f"{words(configs[m])} stages=2 cluster=1,1 split_k=1 group_m=1", 1.0]
        layout = rng.choice(("nn", "nt", "tn", "tt"))
        tiletune.seed(f"{m * 16}x512x512", target=target, dtype=dtype, layout=layout, winner=winner)
    tiletune("export", "--format", name, "-o", "table.json")
    entries = json.loads((tiletune.folder / "table.json").read_text())["entries"]
    exported = {entry["problem"]["m"] // 16: entry for entry in entries}
    assert len({m % len(choices) for m in exported}) == len(choices)
    return [(configs[m], entry) for m, entry in exported.items()]


def judge(tiletune: Tiletune, version: str, target: str, *compiled: int) -> list[Any]:
    if not PYTHONS[version].exists():
        pytest.skip("the judge Triton is not installed; `make setup-judges` installs it")
    script, table = Path(__file__).with_name("table_judge.py"), tiletune.folder / "table.json"
    result = subprocess.run(
        [PYTHONS[version], script, table, target, *map(str, compiled)],
        env={**os.environ, "TRITON_HOME": str(tiletune.folder)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stderr[-2000:]
    return [json.loads(line) for line in result.stdout.splitlines()]


def holdings(bases: dict[str, Any]) -> Any:
    """Who holds what. The order of a thread's own elements does not matter."""
    return bases["lane_bases"], bases["warp_bases"], sorted(filter(any, bases["reg_bases"]))


def question(target: str, config: dict[str, Any], entry: Any, operand: str) -> str:
    """For `layout`, about one of the instruction's matrices."""
    problem, constants = entry["problem"], entry["configs"][0]["kwargs"]
    keys = {key: config[key] for key in config if key not in ("loader", "swizzle")}
    if not target.startswith("gfx"):
        keys["tiles_per_warp"] = [1, 1]
        del keys["transposed"]
    if operand != "c" and constants["OPERAND_LAYOUT_A"]:
        keys["k_width"] = constants["OPERAND_LAYOUT_A"]["kwargs"]["k_width"]
    return f"--target {target} --dtype {problem['dtype']} {words(keys)} operand={operand}"


def assert_same_offsets(config: dict[str, Any], entry: Any, operand: int, theirs: Any) -> None:
    """By the definition of a swizzle: panels of that many bytes, whose pieces move by the row."""
    size = BITS[entry["problem"]["dtype"]] // 8
    own = operand ^ config["swap"]
    k_major = entry["problem"]["layout"][own] == "nt"[own]
    k_major |= size == 1 or (size == 4 and config["family"] == "wgmma")  # they are repacked
    rows, columns = (config["block"][own], config["block"][2])[:: 1 if k_major else -1]
    width = min(config["swizzle"] or 256 * size, columns * size)
    for bit, position in enumerate(theirs["offset_bases"]):
        row, column = position[:: 1 if k_major != operand else -1]
        panel, byte = divmod(column * size, width)
        phase = row * width // 128 % (width // 16) if config["swizzle"] and width > 16 else 0
        assert (panel * rows + row) * width + (byte ^ phase * 16) == size << bit, config


@pytest.mark.parametrize("target", INSTRUCTIONS)
@pytest.mark.parametrize(("name", "version"), [("gluon", "3.6"), ("gluon-warp-bases", "later")])
def test_gluon_has_our_element_maps(
    tiletune: Tiletune, target: str, name: str, version: str
) -> None:
    cases = export(tiletune, target, name)
    halves = [i for i, (_, entry) in enumerate(cases) if BITS[entry["problem"]["dtype"]] == 16]
    compiled = halves[:1] if version == "3.6" else []
    answers = judge(tiletune, version, target, *compiled)
    pairs = []
    for (config, entry), facts in zip(cases, answers, strict=True):
        for operand, key in zip(
            "cab", ("MMA_LAYOUT", "OPERAND_LAYOUT_A", "OPERAND_LAYOUT_B"), strict=True
        ):
            if key in facts and config["family"] != "simt":
                pairs.append((question(target, config, entry, operand), facts[key]))
        for operand, key in enumerate(("SHARED_LAYOUT_A", "SHARED_LAYOUT_B")):
            if version != "3.6":
                assert_same_offsets(config, entry, operand, facts[key])
    rows = ask(tiletune, "layout", [text for text, _ in pairs])
    for (text, theirs), row in zip(pairs, rows, strict=True):
        assert holdings(row["block"]) == holdings(theirs), text
    for i in compiled:
        assert MNEMONICS[cases[i][0]["family"]] in answers[i]["code"]


@pytest.mark.parametrize(
    ("target", "instruction", "mnemonic", "shared_kib"),
    [
        ("sm_80", "family=mma", "mma.sync", 163),
        ("sm_90", "family=wgmma", "wgmma.mma_async", 227),
        ("gfx942", "family=mfma instr_shape=16,16,16", "v_mfma_f32_16x16", 64),
        ("gfx950", "family=mfma instr_shape=32,32,16", "v_mfma_f32_32x32", 160),
        ("gfx1200", "family=wmma", "v_wmma", 64),
    ],
)
def test_the_deepest_triton_config_fits(
    tiletune: Tiletune, target: str, instruction: str, mnemonic: str, shared_kib: int
) -> None:
    config = f"{instruction} block=64,64,128 warps_per_cta=4,1 cluster=1,1 split_k=1 group_m=1"
    trials = [[f"{config} stages={stages}", 100.0 - stages] for stages in range(2, 10)]
    tiletune.seed("64x64x8192", target=target, dtype="f16", winner=trials[-1], trials=trials)
    tiletune("export", "--format", "triton", "-o", "table.json")
    (facts,) = judge(tiletune, "3.6", target, 0)
    assert mnemonic in facts["code"]
    assert shared_kib - 32 < facts["shared_bytes"] / 1024 <= shared_kib
