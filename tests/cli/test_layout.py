"""`layout`: the drawings show what the maps say, and the conflicts are the known ones."""

import shlex

import pytest
from conftest import Tiletune


def draw(tiletune: Tiletune, question: str) -> str:
    return tiletune("layout", "--target", *shlex.split(question)).stdout


def grid(drawing: str, heading: str) -> dict[tuple[int, int], int]:
    """The cells of the section that starts with `heading`, by the labels of row and column."""
    section = next(part for part in drawing.split("\n\n") if part.startswith(heading))
    (_, labels), *rows = (line.split("|") for line in section.splitlines() if "|" in line)
    return {
        (int(row), int(column)): int(cell)
        for row, cells in rows
        for column, cell in zip(labels.split(), cells.split(), strict=True)
        if cell != "."
    }


def test_lanes_of_mfma(tiletune: Tiletune) -> None:
    cells = grid(draw(tiletune, "gfx942 instr_shape=32,32,8"), "Lanes of C")
    assert cells == {(m, n): n + 32 * (m // 4 % 2) for m in range(0, 32, 4) for n in range(32)}
    mirrored = grid(draw(tiletune, "gfx942 instr_shape=32,32,8 transposed=true"), "Lanes of C")
    assert mirrored == {(n, m): lane for (m, n), lane in cells.items()}


def test_wgmma_that_is_no_power_of_two(tiletune: Tiletune) -> None:
    drawing = draw(tiletune, "sm_90 instr_shape=64,24,16 warps_per_cta=12,2 block=192,96,32")
    lanes = {(m, n): m % 8 * 4 + n % 8 // 2 for m in range(16) for n in range(0, 24, 2)}
    assert grid(drawing, "Lanes of C") == lanes
    assert "Lane 0 holds 12: 0,0 0,1 8,0 8,1 0,8 " in drawing
    groups = {(64 * m, 24 * n): m + 3 * (n % 2) for m in range(3) for n in range(4)}
    assert grid(drawing, "Warpgroups") == groups


def test_both_forms_of_a_pattern_draw_alike(tiletune: Tiletune) -> None:
    counts = draw(tiletune, "gfx1200 block=128,64,16 warps_per_cta=2,2 tiles_per_warp=2,1")
    assert counts == draw(
        tiletune, "gfx1200 block=128,64,16 warp_bases=[[0,1],[2,0]] reg_bases=[[1,0]]"
    )
    assert [grid(counts, "Warps")[m, 16] for m in range(0, 128, 16)] == [1, 1, 3, 3, 1, 1, 3, 3]


def test_diagonal_bases_and_ctas(tiletune: Tiletune) -> None:
    drawing = draw(
        tiletune, "gfx1250 warp_bases=[[2,1],[1,0]] reg_bases=[[2,0]] cga_layout=[[1,0],[0,1]]"
    )
    assert list(grid(drawing, "Warps").values()) == [0, 1, 2, 3, 0, 1, 2, 3]
    assert grid(drawing, "CTAs") == {(0, 0): 0, (1, 0): 1, (0, 1): 2, (1, 1): 3}


def test_copies_and_missing_lanes_are_explained(tiletune: Tiletune) -> None:
    assert "Lanes 16 apart hold the same elements" in draw(tiletune, "gfx1100 operand=a")
    assert "the sums lie in tensor memory" in draw(tiletune, "sm_100")
    assert "reads it from shared memory" in draw(tiletune, "sm_90 operand=b")
    assert "the conflicts are unknown" in draw(tiletune, "sm_80 family=wmma")


def test_a_swizzle_and_its_phases_draw_alike(tiletune: Tiletune) -> None:
    expected = {(m, 8 * place): 8 * (place ^ m // 2) for m in range(8) for place in range(4)}
    for keys in ("swizzle=64", "vec=8 per_phase=2 max_phase=4"):
        assert grid(draw(tiletune, f"sm_80 {keys}"), "A in shared memory") == expected


def test_conflicting_rows_pile_up_in_their_banks(tiletune: Tiletune) -> None:
    drawing = draw(tiletune, "sm_80 block=64,64,32 swizzle=0")
    assert "Reading A by ldmatrix, 8 rows of 16 bytes at once: 4-way bank conflicts" in drawing
    assert grid(drawing, "Reading A") == {(row // 2, row % 2 * 16): row for row in range(8)}


@pytest.mark.parametrize(
    ("question", "size", "ways"),
    [
        ("sm_90 block=64,64,64 swizzle=0", 16, 1),
        ("sm_80 block=64,64,64 swizzle=0", 16, 8),
        ("sm_80 block=64,64,48 swizzle=0", 16, 2),
        ("sm_80 block=64,64,64 swizzle=128", 16, 1),
        ("sm_80 block=64,64,64 vec=8 per_phase=1 max_phase=4", 16, 2),
        ("sm_80 block=64,64,64 --layout tn swizzle=0", 16, 8),
        ("sm_80 block=64,64,16 --dtype f64 swizzle=0", 8, 4),
        ("gfx942 instr_shape=16,16,16 block=64,64,64 swizzle=0", 8, 16),
        ("gfx942 instr_shape=16,16,16 block=64,64,64 swizzle=128", 8, 2),
        ("gfx942 instr_shape=16,16,16 block=64,64,64 swizzle=128 k_width=8", 16, 1),
        ("gfx942 instr_shape=16,16,16 block=64,64,64 swizzle=0 k_width=8", 16, 4),
    ],
)
def test_conflicts(tiletune: Tiletune, question: str, size: int, ways: int) -> None:
    a = tiletune.json("layout", "--target", *question.split())[0]["shared"][0]
    assert (a["access_bytes"], a["conflict_ways"]) == (size, ways)


def test_an_illegal_layout_gets_the_verdict(tiletune: Tiletune) -> None:
    question = ["--target", "sm_90", "instr_shape=64,250,16"]
    assert (
        tiletune("layout", *question, status=1).stdout
        == tiletune("check", *question, status=1).stdout
    )
