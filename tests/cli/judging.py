"""Holds the verdicts of `check` against those of independent judges."""

import json
import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import pytest
from conftest import Tiletune

Case = TypeVar("Case")

NVIDIA = [
    "sm_75",
    "sm_80",
    "sm_86",
    "sm_87",
    "sm_89",
    "sm_90",
    "sm_100",
    "sm_103",
    "sm_110",
    "sm_120",
    "sm_121",
]
CDNA = ["gfx908", "gfx90a", "gfx942", "gfx950"]
RDNA3 = ["gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151"]
RDNA = [*RDNA3, "gfx1200", "gfx1201", "gfx1250"]
AMD = CDNA + RDNA

BITS = {
    name: bits
    for bits, names in [
        (64, "f64"),
        (32, "f32 tf32 s32"),
        (16, "f16 bf16"),
        (8, "e4m3 e5m2 s8 u8"),
        (4, "s4 u4"),
        (1, "b1"),
    ]
    for name in names.split()
}


def find_judge(*names: str) -> str:
    """The first of these programs that is installed. CI fails on a skip that mentions a judge."""
    cuda = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "bin"
    for name in names:
        if path := shutil.which(name, path=f"{cuda}:{os.environ['PATH']}"):
            return path
    pytest.skip(f"the judge {names[0]} is not installed")


def outside_data(name: str) -> Path:
    path = Path(os.environ.get("TILETUNE_TEST_DATA", "/nonexistent")) / name
    if not path.exists():
        pytest.skip(f"the judge {name} is not in $TILETUNE_TEST_DATA")
    return path


def amd_reference(name: str) -> Path:
    return outside_data(f"reference/amd/{name}")


def ask(tiletune: Tiletune, command: str, questions: Iterable[str]) -> list[Any]:
    """The JSON row for each question, which is the rest of a command line."""
    lines = [f"{command} --json {question}\n" for question in questions]
    output = tiletune.tool("ask")(input="".join(lines)).stdout
    rows = [json.loads(line) for line in output.splitlines() if line not in ("[", "]")]
    assert len(rows) == len(lines)
    return rows


def compare(
    judge: str,
    cases: Sequence[Case],
    rows: Sequence[Any],
    accepted: Sequence[bool],
    explanations: Mapping[str, Callable[[Case, Any], bool]] | None = None,
) -> None:
    """Every difference needs an explanation, and every explanation a difference.

    An explanation is asked with the case and our row. `pytest -rP` shows the counts.
    """
    explanations = explanations or {}
    counts: Counter[str] = Counter()
    unexplained = []
    for case, row, theirs in zip(cases, rows, accepted, strict=True):
        if row["legal"] == theirs:
            counts["agreed legal" if theirs else "agreed illegal"] += 1
        elif reason := next((why for why, fits in explanations.items() if fits(case, row)), None):
            counts[reason] += 1
        else:
            unexplained.append(f"{case}: {row.get('reason', 'we say legal')}")
    print(f"{judge}: {dict(counts)}")
    assert not unexplained, f"{len(unexplained)} differences:\n" + "\n".join(unexplained[:40])
    assert set(counts) == {"agreed legal", "agreed illegal", *explanations}
