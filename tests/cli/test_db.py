"""db info, db merge and db forget, and disks that fail them."""

import itertools
import os
import subprocess
from pathlib import Path

import pytest
from conftest import Tiletune

A, B, C = (f"instr_shape=64,{n},16 block=128,{n},64" for n in (64, 128, 256))


def seed_into(tiletune: Tiletune, name: str, shape: str, **update: object) -> None:
    other = Tiletune(tiletune.folder)
    other.db = tiletune.folder / name
    other.seed(shape, **update)


def test_info_counts_by_device(tiletune: Tiletune) -> None:
    failures = [[B, "wrong", "differs"], [C, "wrong", "differs"]]
    tiletune.seed("1x64x64", trials=[[A, 5], *failures], winner=[A, 5, 6], driver="570")
    tiletune.seed("2x64x64", trials=[[A, 5]], winner=[A, 5, 6], run=86400)
    tiletune.seed("3x64x64", trials=[[A, "timeout", "hung"]], run=86400)
    tiletune.seed("1x64x64", trials=[[A, 5]], multiprocessors=114, name="H100 PCIe", run=3)

    pcie, sxm = tiletune.json("db", "info")
    assert (pcie["name"], pcie["winners"], pcie["failures"]) == ("H100 PCIe", 0, {})
    assert [sxm[key] for key in ("problems", "winners", "stale", "trials")] == [3, 2, 1, 5]
    assert sxm["failures"] == {"wrong": 2, "timeout": 1}
    assert sxm["last_tuned"] == "1970-01-02"
    assert sxm["database"]["bytes"] == (tiletune.db / "data.mdb").stat().st_blocks * 512
    text = tiletune("db", "info").stdout
    assert text.startswith(f"{tiletune.db}: 0.")
    assert "2 wrong, 1 timeout" in text


def test_merging_in_any_order_exports_the_same(tiletune: Tiletune) -> None:
    seed_into(tiletune, "a", "1x64x64", run=1, winner=[A, 3, 6], driver="570")
    seed_into(tiletune, "b", "1x64x64", run=2, winner=[B, 7, 6])
    seed_into(tiletune, "c", "1x64x64", run=3, winner=[C, 8, 6])
    seed_into(tiletune, "c", "2x64x64", run=3, winner=[C, 9, 6])
    tables = set()
    for order in itertools.permutations("abc"):
        into = ("--db", "".join(order))
        tiletune("db", "merge", *order, *into)
        again = tiletune("db", "merge", *order, into[1], *into).stdout
        assert again.count("new results for 0 problems") == 3
        assert [row["time_us"] for row in tiletune.json("query", *into)] == [7, 9]
        tables.add(tiletune("export", *into).stdout)
    assert len(tables) == 1


def test_a_bad_source_stops_a_merge_before_it_begins(tiletune: Tiletune) -> None:
    seed_into(tiletune, "good", "1x64x64", winner=[A, 3, 6])
    seed_into(tiletune, "short", "1x64x64", winner=[A, 3, 6])
    os.truncate(tiletune.folder / "short/data.mdb", 10000)
    assert "no database to merge in typo" in tiletune.error("db", "merge", "good", "typo", status=1)
    assert "short is damaged" in tiletune.error("db", "merge", "good", "short", status=3)
    assert not tiletune.db.exists()


def test_forget_takes_one_device_and_regime(tiletune: Tiletune) -> None:
    pcie = {"multiprocessors": 114, "name": "H100 PCIe", "run": 2}
    for others in ({}, {"timing": "hot"}, pcie):
        tiletune.seed("1x64x64", trials=[[A, 3]], winner=[A, 3, 6], **others)
    forget = ("db", "forget", "1x64x64", "2x64x64")
    assert "several GPUs" in tiletune.error(*forget, status=2, env={"CUDA_VISIBLE_DEVICES": ""})
    assert "Forgot 1 of 2 problems" in tiletune(*forget, "--device", "HBM3").stdout
    assert [row["timing"] for row in tiletune.json("query", "--device", "HBM3")] == ["hot"]
    assert "nothing to forget" in tiletune.error(*forget, "--device", "HBM3", status=1)
    tiletune(*forget, "--device", "PCIe")
    assert [row["trials"] for row in tiletune.json("db", "info")] == [1]


@pytest.mark.parametrize(
    ("args", "status", "cause"),
    [
        ([], 2, "info, merge or forget"),
        (["drop"], 2, "info, merge or forget"),
        (["merge"], 2, "needs the folders"),
        (["forget"], 2, "db forget needs problems"),
        (["info", "--top"], 2, "tiletune: unrecognized option '--top'; see 'tiletune db info"),
        (["info"], 1, "there is no database"),
        (["forget", "1x1x1"], 1, "there is no database"),
    ],
)
def test_refusals(tiletune: Tiletune, args: list[str], status: int, cause: str) -> None:
    assert cause in tiletune.error("db", *args, status=status)
    assert not tiletune.db.exists()


@pytest.mark.parametrize("mode", ["local", "network"])
def test_a_full_disk_is_named_and_the_command_can_be_repeated(
    tiletune: Tiletune, mode: str
) -> None:
    unshare = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"], check=False).returncode != 0:
        pytest.skip("cannot mount a small disk here")
    seed_into(tiletune, "first", "1x64x64", run=1, winner=[A, 3, 6])
    many = [[f"{A} stages={s} split_k={k}", 3] for s in range(1, 9) for k in range(1, 9)]
    seed_into(tiletune, "second", "2x64x64", run=2, trials=many, winner=[A, 3, 6])
    tiletune.db.mkdir()
    script = """
        mount -t tmpfs -o size=1m disk db
        "$0" db merge first
        cat /dev/zero >db/filler 2>/dev/null
        "$0" db merge second || echo "failed with $?"
        rm db/filler
        "$0" db merge second && TMPDIR=first "$0" query
    """
    shell = Tiletune(tiletune.folder, Path(unshare[0]))
    env = {"TILETUNE_DB_MODE": mode, "TMPDIR": str(tiletune.folder)}
    result = shell(*unshare[1:], "sh", "-c", script, tiletune.program, env=env)
    (message,) = result.stderr.splitlines()
    assert "make room" in message
    assert "failed with 3" in result.stdout
    assert "1x64x64" in result.stdout
    assert "2x64x64" in result.stdout
