"""`check` and `layout` against Triton's own Gluon layouts, given the same constructors."""

import json
import os
import random
import re
import subprocess
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import product
from operator import xor
from pathlib import Path
from typing import Any, NamedTuple

import pytest
from conftest import ROOT, Tiletune
from judging import BITS, CDNA, ask, compare

# A Python that has Triton.
TRITON = Path(os.environ.get("TILETUNE_TRITON", ROOT / "build/deps/triton/bin/python"))
WMMA_TARGETS = ["gfx1100", "gfx1200", "gfx1250"]


class Layout(NamedTuple):
    target: str
    text: str
    words: str = ""

    @property
    def question(self) -> str:
        return f"--target {self.target} '{self.text}' {self.words}"


def gluon(expressions: Sequence[str]) -> list[Any]:
    """gluon_judge.py has the functions that they may call."""
    if not TRITON.exists():
        pytest.skip("the judge Triton is not installed; `make setup-judges` installs it")
    result = subprocess.run(
        [TRITON, Path(__file__).with_name("gluon_judge.py")],
        input="\n".join(expressions),
        env={**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stderr[-2000:]
    return [json.loads(line) for line in result.stdout.splitlines()]


def mfma_layouts() -> Iterator[Layout]:
    for version in range(6):
        target = CDNA[min(max(version, 1), 4) - 1]
        tiles = [(32, 32), (16, 16), (64, 4), (4, 64), (4, 4), (16, 32)]
        for (m, n), k, transposed in product(tiles, [2, 4, 8, 16, 32, 64, 128], [False, True]):
            if k == 4 or (1 <= version <= 4 and (m, n) in tiles[:4]):
                yield Layout(
                    target, f"AMDMFMALayout({version}, [{m}, {n}, {k}], {transposed}, [2, 2])"
                )
    for bits, k in product([16, 32, 64], [4, 16]):
        yield Layout("gfx942", f"AMDMFMALayout(3, [16, 16, {k}], False, [1, 4], {bits})")
    pairs = [[1, 1], [4, 1], [2, 4], [3, 1]]
    for warps, tiles_per_warp, side in product(pairs, [[1, 2], [2, 2], [1, 3]], [16, 32]):
        arguments = (
            f"[{side}, {side}, {512 // side}], True, {warps}, tiles_per_warp={tiles_per_warp}"
        )
        yield Layout("gfx950", f"AMDMFMALayout(4, {arguments})")
    yield Layout("gfx942", "AMDMFMALayout(3, [16, 16, 16], True, [1, 1], cga_layout=[[1, 0]])")


def random_bases(rng: random.Random, count: int) -> list[list[int]]:
    return rng.choices(
        [[0, 1], [1, 0], [0, 2], [2, 0], [0, 0], [1, 1], [0, 4], [3, 0]],
        [5, 5, 3, 3, 1, 1, 1, 1],
        k=count,
    )


def wmma_layouts() -> Iterator[Layout]:
    shapes = [[16, 16, k] for k in (4, 8, 16, 32, 64, 128)] + [[32, 16, 128], [32, 32, 16]]
    for version, shape in product(range(5), shapes):
        target = WMMA_TARGETS[min(max(version, 1), 3) - 1]
        yield Layout(target, f"AMDWMMALayout({version}, False, [[0, 1]], instr_shape={shape})")
    rng = random.Random(3)
    for _ in range(150):
        version = rng.randint(1, 3)
        warps, registers = (
            random_bases(rng, rng.randint(0, 3)),
            random_bases(rng, rng.randint(0, 1)),
        )
        arguments = (
            f"{rng.random() < 0.5}, {warps}, {registers}, [16, 16, {32 if version == 3 else 16}]"
        )
        yield Layout(WMMA_TARGETS[version - 1], f"AMDWMMALayout({version}, {arguments})")
    for ctas in [*(random_bases(rng, rng.randint(1, 3)) for _ in range(40)), [[1, 0, 0]], [[1]]]:
        yield Layout("gfx1250", f"AMDWMMALayout(3, True, [[1, 0]], [], [16, 16, 32], {ctas})")
    yield Layout("gfx1200", "AMDWMMALayout(2, True, [[1, 0, 0]])")


def nvidia_layouts() -> Iterator[Layout]:
    for warps in [[1, 1], [2, 2], [4, 2], [8, 1], [3, 1]]:
        yield Layout("sm_80", f"NVMMADistributedLayout([2, 0], {warps}, [16, 8])")
    yield Layout("sm_80", "NVMMADistributedLayout([2, 0], [2, 2], [8, 8])", "--dtype f64")
    for warps, n in product([[4, 1], [8, 1], [4, 2], [8, 2], [12, 1]], [8, 32, 64]):
        yield Layout("sm_90", f"NVMMADistributedLayout([3, 0], {warps}, [16, {n}, 16])")


def operand_layouts() -> Iterator[Layout]:
    parents = [
        Layout("gfx942", "AMDMFMALayout(3, [32, 32, 8], True, [2, 2], 32, [2, 1])"),
        Layout("gfx950", "AMDMFMALayout(4, [16, 16, 32], False, [1, 4], 32, [2, 2])"),
        Layout("gfx942", "AMDMFMALayout(3, [4, 64, 64], False, [1, 2])"),
        Layout("gfx942", "AMDMFMALayout(3, [64, 4, 64], True, [2, 1])"),
        Layout("gfx1100", "AMDWMMALayout(1, False, [[0, 1], [1, 0]])"),
        Layout("gfx1200", "AMDWMMALayout(2, True, [[0, 2], [2, 0]], [[0, 1], [1, 0]])"),
        Layout("gfx1250", "AMDWMMALayout(3, True, [[1, 0], [2, 0]], [], [16, 16, 64])"),
        Layout("sm_90", "NVMMADistributedLayout([3, 0], [8, 1], [16, 32, 16])"),
    ]
    parents += [
        Layout("sm_89", "NVMMADistributedLayout([2, 0], [2, 4], [16, 8])", f"--dtype {dtype}")
        for dtype in ("tf32", "f16", "e4m3")
    ]
    for parent, index, width in product(parents, [0, 1], [1, 2, 3, 4, 8, 16, 32]):
        yield parent._replace(text=f"DotOperandLayout({index}, {parent.text}, {width})")


def blocked_layouts() -> Iterator[Layout]:
    sizes, warps, orders = (
        [[1, 8], [4, 2], [3, 1]],
        [[4, 1], [2, 2], [3, 1]],
        [[1, 0], [0, 1], [1, 1]],
    )
    lanes = [("sm_80", [4, 8]), ("sm_80", [32, 1]), ("gfx942", [4, 16]), ("sm_80", [4, 16])]
    for size, (target, threads), grid, order in product(sizes, lanes, warps, orders):
        yield Layout(target, f"BlockedLayout({size}, {threads}, {grid}, {order})")


LAYOUTS = [
    *mfma_layouts(),
    *wmma_layouts(),
    *nvidia_layouts(),
    *operand_layouts(),
    *blocked_layouts(),
]


def breaks(rule: str, pattern: str = "") -> Any:
    """Explains the layouts whose text matches, and that we refuse by this rule."""
    return lambda layout, row: row.get("rule") == rule and re.search(pattern, layout.text)


GLUON_DIFFERENCES = {
    "Gluon does not look at an MFMA's K": breaks("instr-shape", "AMDMFMA"),
    "Gluon does not tie element_bitwidth to the shape": breaks("bitwidth", "AMDMFMA"),
    "WMMA 32x16 is for 4-bit floats, which we lack": breaks("instr-shape", r"\[32, 16, 128\]"),
    "Gluon cannot tie a version to a GPU's clusters": breaks("cluster-size", "AMDMFMA"),
    "Gluon does not know the warp's size": breaks("scanline", r"\[4, 16\]"),
}


def test_which_layouts_are_legal(tiletune: Tiletune) -> None:
    """Gluon accepts a layout if it can construct it and work out who holds what."""
    rows = ask(tiletune, "check", [layout.question for layout in LAYOUTS])
    theirs = gluon([f"construct({layout.text})" for layout in LAYOUTS])
    compare("Gluon", LAYOUTS, rows, [name is not None for name in theirs], GLUON_DIFFERENCES)


def legal_rows(tiletune: Tiletune, layouts: Sequence[Layout]) -> list[tuple[Layout, Any]]:
    rows = ask(tiletune, "layout", [layout.question for layout in layouts])
    return [(layout, row) for layout, row in zip(layouts, rows, strict=True) if row["legal"]]


def test_mangled_names(tiletune: Tiletune) -> None:
    """Also of the constructor that we print."""
    cases = [case for case in legal_rows(tiletune, LAYOUTS) if case[0].text.startswith("AMD")]
    for texts in ([layout.text for layout, _ in cases], [row["gluon"] for _, row in cases]):
        assert gluon([f"construct({text})" for text in texts]) == [
            row["mangled"] for _, row in cases
        ]
    print(f"Gluon, mangled names: {len(cases)} agreed")


def test_who_holds_what(tiletune: Tiletune) -> None:
    """Over a block in which the warps' pattern repeats. Repetitions may come in any order."""
    layouts = [layout._replace(words=f"{layout.words} block=128,128,64") for layout in LAYOUTS]
    cases = [
        (layout, row)
        for layout, row in legal_rows(tiletune, [*LAYOUTS, *layouts])
        if "cga_layout=[[" not in row.get("gluon", "")
    ]
    theirs = gluon([f"bases({layout.text}, {row['block']['shape']})" for layout, row in cases])
    compared = 0
    for (layout, row), expected in zip(cases, theirs, strict=True):
        ours = row["block"]
        if expected is None:
            # Triton lists bases only if each bit of an index moves along one bit of its own.
            moves = [
                sum(b.bit_count() for b in basis)
                for basis in ours["warp_bases"] + ours["reg_bases"] + ours["lane_bases"]
            ]
            assert 2 ** sum(moves) > ours["shape"][0] * ours["shape"][1], layout
            continue
        inner = len(row["tile"]["reg_bases"])
        for name in ("lane_bases", "warp_bases"):
            assert ours[name] == expected[name], layout
        assert ours["reg_bases"][:inner] == expected["reg_bases"][:inner], layout
        assert sorted(filter(any, ours["reg_bases"])) == sorted(
            filter(any, expected["reg_bases"])
        ), layout
        compared += 1
    print(f"Gluon, element maps: {compared} agreed")
    assert compared > 500


def shared_layouts() -> Iterator[Layout]:
    for vec, per_phase, max_phase, order in product(
        [1, 4, 8], [1, 2], [1, 4, 16], [[1, 0], [0, 1]]
    ):
        text = f"SwizzledSharedLayout({vec}, {per_phase}, {max_phase}, {order})"
        yield Layout("sm_80", text, "--dtype f16 shape=32,64")
    for width, bits, transposed in product([32, 64, 128], [8, 16, 32], [False, True]):
        text = f"NVMMASharedLayout({width}, {bits}, transposed={transposed})"
        yield Layout("sm_90", text, "shape=128,128")


def test_where_shared_elements_lie(tiletune: Tiletune) -> None:
    """Triton maps offsets to positions, and we the reverse."""
    layouts = list(shared_layouts())
    cases = legal_rows(tiletune, layouts)
    assert len(cases) == len(layouts)
    theirs = gluon([f"bases({layout.text}, [{layout.words.split('=')[-1]}])" for layout in layouts])
    for (layout, row), expected in zip(cases, theirs, strict=True):
        tile = row["shared"][0]
        offsets = [tile["row_offsets"], tile["column_offsets"]]
        for bit, position in enumerate(expected["offset_bases"]):
            stored = position if tile["contiguous"] == "k" else position[::-1]
            parts = [
                o
                for index, each in zip(stored, offsets, strict=True)
                for i, o in enumerate(each)
                if index >> i & 1
            ]
            assert reduce(xor, parts) == 1 << bit, layout
    print(f"Gluon, shared layouts: {len(cases)} agreed")


def test_bank_conflicts(tiletune: Tiletune) -> None:
    """Triton counts the cycles beyond the first, for NVIDIA's banks."""
    cases = []
    for size, lanes, dtype in product(
        [[1, 1], [1, 2], [1, 8], [2, 4]], [[32, 1], [8, 4], [4, 8]], ["f16", "f32", "s8"]
    ):
        for vec, per_phase, max_phase in [
            (1, 1, 1),
            (8, 1, 8),
            (8, 2, 4),
            (4, 1, 8),
            (2, 1, 16),
            (1, 1, 32),
        ]:
            registers = f"BlockedLayout({size}, {lanes}, [1, 1], [1, 0])"
            shared = f"SwizzledSharedLayout({vec}, {per_phase}, {max_phase}, [1, 0])"
            shape = [size[0] * lanes[0], size[1] * lanes[1]]
            # Triton crashes if a thread's share is less than a bank.
            if size[0] * size[1] * BITS[dtype] >= 32:
                cases.append((registers, shared, shape, dtype))
    rows = ask(
        tiletune,
        "layout",
        [f"--target sm_80 --dtype {t} '{r}' '{s}' shape={m},{n}" for r, s, (m, n), t in cases],
    )
    theirs = gluon([f"conflicts({r}, {s}, {shape}, {BITS[t]})" for r, s, shape, t in cases])
    ours = [row["shared"][0]["conflict_ways"] - 1 for row in rows]
    differing = [case for case, a, b in zip(cases, ours, theirs, strict=True) if a != b]
    # Triton misses a conflict where the swizzle moves elements within one word. With f16, lanes 0
    # and 8 read bytes 0 and 130, which are different words of bank 0.
    assert [(shared, shape, dtype) for _, shared, shape, dtype in differing] == [
        ("SwizzledSharedLayout(1, 1, 32, [1, 0])", [4, 64], dtype) for dtype in ("f16", "s8")
    ]
    assert len(set(ours)) > 2
    print(f"Gluon, bank conflicts: {len(cases) - len(differing)} agreed")
