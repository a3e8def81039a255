"""`check` and `layout` against LLVM's AMDGPU back end, and against the lane maps of AMD's tools."""

import csv
import json
import re
import resource
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import Any, NamedTuple

import pytest
from conftest import Tiletune
from judging import AMD, CDNA, NVIDIA, RDNA3, amd_reference, ask, compare, find_judge

RELATIVES = dict.fromkeys(RDNA3[1:], "gfx1100") | {"gfx1201": "gfx1200"}
OUR_NAMES = {
    "xf32": "tf32",
    "i8": "s8",
    "iu8": "s8 u8",
    "iu4": "s4 u4",
    "i32": "s32",
    "e4m3fn": "e4m3",
    "f8f6f4": "e4m3 e5m2",
}
Row = dict[str, Any]


def llc(triple: str, cpu: str, source: str, *options: str) -> subprocess.CompletedProcess[str]:
    """An instruction that cannot be selected makes it abort, so there is one run for each."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    command = [find_judge("llc-22", "llc"), f"-mtriple={triple}", f"-mcpu={cpu}", *options]
    quiet = {"LLVM_DISABLE_SYMBOLIZATION": "1"}
    return subprocess.run(
        command, input=source, capture_output=True, text=True, env=quiet, check=False
    )


def compiles(target: str, source: str) -> bool:
    return llc("amdgcn-amd-amdhsa", target, source, "-filetype=null").returncode == 0


def words(row: Row, shape: tuple[int, ...]) -> list[str]:
    """The questions for a row of either reference: one for each mix of the types that it takes."""
    types = (OUR_NAMES.get(row[key], row[key]).split() for key in ("a_type", "b_type", "acc_type"))
    return [
        f"--dtype {a},{b} --acc {acc} instr_shape={','.join(map(str, shape))}"
        for a, b, acc in product(*types)
    ]


def has_our_types(row: Row) -> bool:
    """There are no 4-bit floats among our types, and sums do not change their type."""
    return row["a_type"] != "f4" and row["acc_type"] != "bf16f32"


def shapes_of(m: int, n: int, k: int, blocks: int) -> list[tuple[int, int, int]]:
    """Sixteen 4x4 blocks make Gluon's thin shapes. Other batches of blocks make no one product."""
    if blocks == 16:
        return [(*tile, depth) for tile in [(4, 64), (64, 4)] for depth in (k, 16 * k)]
    return [(m, n, k)] if blocks == 1 else []


# Intrinsics


def intrinsics() -> list[Row]:
    with amd_reference("intrinsics.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if has_our_types(row)]
    for row in rows:
        row["shapes"] = shapes_of(*(int(row[key]) for key in ("M", "N", "K", "blocks")))
    return [row for row in rows if row["shapes"]]


def call(row: Row) -> str:
    """A kernel that loads the intrinsic's operands, calls it and stores the result."""
    result, parameters = row["signature"].rstrip(")").split("(")
    types = parameters.replace(" immarg", "").split(", ")
    loads, arguments = [], []
    for kind, text in zip(types, row["plain_args"].split(", "), strict=True):
        if text in "ABC":
            loads.append(f"%{text} = load volatile {kind}, ptr addrspace(1) %p")
        value = f"%{text}" if text in "ABC" else text if text.isalpha() else int(text, 0)
        arguments.append(f"{kind} {value}")
    return f"""
        declare {result} @{row["intrinsic"]}({parameters})
        define amdgpu_kernel void @k(ptr addrspace(1) %p) {{
            {" ".join(loads)}
            %d = call {result} @{row["intrinsic"]}({", ".join(arguments)})
            store {result} %d, ptr addrspace(1) %p
            ret void
        }}"""


class Product(NamedTuple):
    target: str
    words: str


def test_llc_selects_our_instructions_and_no_others(tiletune: Tiletune) -> None:
    """Every intrinsic is tried on every target, and so are half and twice its K."""
    rows = intrinsics()
    sources = {row["intrinsic"]: call(row) for row in rows}
    jobs = list(product(AMD, sources))
    with ThreadPoolExecutor(2) as pool:
        selects = dict(
            zip(jobs, pool.map(lambda j: compiles(j[0], sources[j[1]]), jobs), strict=True)
        )

    names: dict[Product, list[str]] = {}
    for target, row in product(AMD, rows):
        for m, n, k in row["shapes"]:
            for near in (k // 2 or 1, k, 2 * k):
                for text in words(row, (m, n, near)):
                    names.setdefault(Product(target, text), [])
            # LLVM has one name for both encodings of fp8; the reference says which a target reads.
            encoding_fits = ("fnuz" in row["a_type"]) == (target == "gfx942")
            if selects[target, row["intrinsic"]] and (encoding_fits or row["a_type"][0] != "e"):
                for text in words(row, (m, n, k)):
                    names[Product(target, text)].append(row["intrinsic"])

    answers = ask(tiletune, "check", [f"--target {case.target} {case.words}" for case in names])
    compare("llc", list(names), answers, [bool(found) for found in names.values()])
    for found, answer in zip(names.values(), answers, strict=True):
        if found:
            assert any(f"{name}.".startswith(answer["instruction"] + ".") for name in found)


def lds_copy(target: str, size: int) -> str:
    pointers = "ptr addrspace(1) %g, ptr addrspace(3) %l"
    if target == "gfx1250":
        operation = f"global.load.async.to.lds.b{8 * size}({pointers}, i32 0, i32 0)"
    else:
        operation = f"global.load.lds({pointers}, i32 {size}, i32 0, i32 0)"
    body = f"call void @llvm.amdgcn.{operation} ret void"
    return f"define amdgpu_kernel void @k({pointers}) {{ {body} }}"


def test_copies_to_lds(tiletune: Tiletune) -> None:
    cases = list(product(sorted(set(AMD) - set(RELATIVES)), [1, 2, 4, 8, 12, 16]))
    accepted = [compiles(target, lds_copy(target, size)) for target, size in cases]
    rows = ask(tiletune, "check", [f"--target {target} cp_async={size}" for target, size in cases])
    compare("llc, copies to LDS", cases, rows, accepted)


@pytest.mark.parametrize("target", AMD)
def test_amd_limits(tiletune: Tiletune, target: str) -> None:
    limits = tiletune.json("check", "--target", target)[0]["limits"]
    results = []
    for size in (limits["shared_bytes"], limits["shared_bytes"] + 4):
        source = f"""
            @s = addrspace(3) global [{size} x i8] poison
            define amdgpu_kernel void @k() {{
                store volatile i8 0, ptr addrspace(3) @s
                ret void
            }}"""
        results.append(llc(limits["triple"], limits["cpu"], source))
    assert re.findall(r"\.wavefront_size: (\d+)", results[0].stdout) == [
        str(limits["warp_threads"])
    ]
    assert "exceeds limit" in results[1].stderr


@pytest.mark.parametrize("target", NVIDIA)
def test_llc_knows_the_nvidia_target(tiletune: Tiletune, target: str) -> None:
    limits = tiletune.json("check", "--target", target)[0]["limits"]
    result = llc(limits["triple"], limits["cpu"], "", f"-mattr={limits['features']}")
    assert (result.returncode, result.stderr) == (0, "")
    assert f".target {limits['cpu']}\n" in result.stdout


# Lane maps


def lane_maps(target: str) -> Iterator[tuple[Row, tuple[int, int, int]]]:
    path = amd_reference(f"lane-maps/{RELATIVES.get(target, target)}.json")
    for row in json.loads(path.read_text())["instructions"]:
        # Our fp8 on gfx1250 is its plain instruction; this one has another order of K.
        if has_our_types(row) and (target in CDNA or row["a_type"] != "f8f6f4"):
            for shape in shapes_of(row["m"], row["n"], row["k"], row["blocks"]):
                if row["blocks"] == 1 or shape[2] == row["k"]:
                    yield row, shape


def flatten(bases: list[list[int]], shape: tuple[int, int, int], matrix: str) -> list[list[int]]:
    """Blocks lie side by side along a thin shape's long side; the narrow operand repeats."""
    down = 4 * (shape[0] == 64 and matrix != "b")
    across = 4 * (shape[1] == 64 and matrix != "a")
    return [[row + block * down, column + block * across] for block, row, column in bases]


def test_lane_maps(tiletune: Tiletune) -> None:
    cases = [(t, *entry, matrix) for t in AMD for entry in lane_maps(t) for matrix in "abd"]
    questions = [
        f"--target {target} {words(row, shape)[0]} operand={matrix.replace('d', 'c')}"
        for target, row, shape, matrix in cases
    ]
    for (target, row, shape, matrix), ours in zip(
        cases, ask(tiletune, "layout", questions), strict=True
    ):
        expected = [flatten(row[matrix][level], shape, matrix) for level in ("lane", "elem")]
        found = [ours["tile"]["lane_bases"], ours["tile"]["reg_bases"]]
        if ours["gluon"].count("transposed=True") and matrix == "d":
            # Gluon takes 64x4 only transposed, which is the 4x64 instruction's result mirrored.
            mirror = (shape[1], shape[0], shape[2])
            expected = [
                [b[::-1] for b in flatten(row["d"][level], mirror, "d")]
                for level in ("lane", "elem")
            ]
        assert found == expected, (target, row["name"], shape, matrix)
    print(f"lane maps: {len(cases)} agreed")
    assert len(cases) > 300
