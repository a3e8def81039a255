"""`check` against NVIDIA's assembler, and against the verifiers of MLIR's NVVM dialect."""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pytest
from conftest import Tiletune
from judging import NVIDIA, ask, compare, find_judge
from nvidia_cases import MLIR_VALUES, PTX_REGISTERS, Case, all_cases

CASES = all_cases()


def run_ptxas(cpu: str, lines: Sequence[str], folder: Path) -> subprocess.CompletedProcess[str]:
    """The first of `lines` is line 2 of the file."""
    source = folder / "cases.ptx"
    source.write_text("\n".join([f".version 9.0 .target {cpu} .address_size 64", *lines, ""]))
    command = [find_judge("ptxas"), "-O0", "-arch", cpu, source, "-o", folder / "cases.cubin"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def assemble(cpu: str, cases: Sequence[Case], folder: Path) -> list[bool]:
    """Takes out the lines that ptxas complains of, until the rest becomes a binary."""
    lines = [f".entry k{i}() {{ {PTX_REGISTERS} {case.ptx} }}" for i, case in enumerate(cases)]
    while (result := run_ptxas(cpu, lines, folder)).returncode:
        refused = [int(n) - 2 for n in re.findall(r"line (\d+); (?:error|fatal)", result.stderr)]
        assert any(lines[index] for index in refused), result.stderr[-2000:]
        for index in refused:
            lines[index] = ""
    return [bool(line) for line in lines]


@pytest.mark.parametrize("target", NVIDIA)
def test_ptxas(tiletune: Tiletune, tmp_path: Path, target: str) -> None:
    find_judge("ptxas")
    cpu = tiletune.json("check", "--target", target)[0]["limits"]["cpu"]
    # Elsewhere every wgmma fails alike, so a sample is enough.
    cases = [
        c for i, c in enumerate(CASES) if target == "sm_90" or "wgmma" not in c.ptx or i % 16 == 0
    ]
    rows = ask(tiletune, "check", [f"--target {target} {case.words}" for case in cases])
    compare(f"ptxas {target}", cases, rows, assemble(cpu, cases, tmp_path))
    for case, row in zip(cases, rows, strict=True):
        if row["legal"] and case.opcode:
            assert row["instruction"] == case.opcode


@pytest.mark.parametrize("target", ["sm_90", "sm_100", "sm_103", "sm_120"])
def test_shared_memory_by_ptxas(tiletune: Tiletune, tmp_path: Path, target: str) -> None:
    """For older targets the assembler knows only the 48 KiB that need no opting in."""
    limits = tiletune.json("check", "--target", target)[0]["limits"]
    for excess in (0, 16):
        kernel = (
            f".entry k() {{ {PTX_REGISTERS} .shared .b8 s[{limits['shared_bytes'] + excess}]; "
            "st.volatile.shared.b32 [s],r0; }"
        )
        result = run_ptxas(limits["cpu"], [kernel], tmp_path)
        assert ("too much shared data" in result.stderr) == bool(excess)
        assert result.returncode == 0 or excess


def verify(cases: Sequence[Case]) -> list[bool]:
    parameters = ", ".join(f"{name}: {kind}" for kind, name in MLIR_VALUES.items())
    source = "\n// -----\n".join(
        f"llvm.func @case{i}({parameters}) {{ {case.mlir} llvm.return }}"
        for i, case in enumerate(cases)
    )
    command = [
        find_judge("mlir-opt-22", "mlir-opt"),
        "--split-input-file",
        "--mlir-disable-threading",
    ]
    result = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    assert result.returncode in (0, 1), result.stderr[-2000:]
    passed = set(re.findall(r"@case(\d+)", result.stdout))
    return [str(i) in passed for i in range(len(cases))]


def has(pattern: str, legal: bool) -> Any:
    """Explains the cases whose words match, where our verdict is `legal`."""
    return lambda case, row: row["legal"] == legal and re.search(pattern, case.words)


# In each of these ptxas is on our side, as test_ptxas shows on the same cases.
NVVM_DIFFERENCES = {
    "NVVM lets bf16 wgmma sum into f16": has("bf16,bf16 --acc f16 family=wgmma", legal=False),
    "NVVM lets more saturate": has("(family=mma|b1 .*wgmma) .*satfinite", legal=False),
    "NVVM lets any tcgen05.st have an offset": lambda case, row: (
        "tcgen05.st" in case.ptx and "offset" in row.get("reason", "")
    ),
    "NVVM lacks the newer mma": has("(f64|e4m3|e5m2) --acc ... family=mma", legal=True),
    "NVVM lacks some wmma": has("(bf16|s4|u4|b1) --acc ... family=wmma", legal=True),
}


def test_nvvm_verifiers(tiletune: Tiletune) -> None:
    """The dialect has no target, so each case is asked of one that has its kind of operation."""
    cases = [case for case in CASES if case.mlir]
    accepted = verify(cases)
    questions = [
        f"--target {'sm_90' if 'family' in c.words else 'sm_100'} {c.words}" for c in cases
    ]
    compare("mlir-opt", cases, ask(tiletune, "check", questions), accepted, NVVM_DIFFERENCES)
