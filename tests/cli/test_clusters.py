"""Many machines: shards, a database on a network file system, and Slurm."""

import json
import os
import shutil
import signal
import subprocess
from typing import Any

import pytest
from conftest import ROOT, Tiletune
from machine import running, wait_until

SIM = ("--device", "sim:sm_90")
QUICK = (*SIM, "--effort", "quick")
SHAPES = ["8x64x64", "16x64x64", "24x64x64", "8x72x64", "16x72x64", "8x64x128", "8x80x64"]
CONFIG = "instr_shape=64,128,16 block=128,128,64"


def on_host(tiletune: Tiletune, name: str) -> Tiletune:
    """The program on a host that shares only the database, and takes it for a network folder."""
    host = Tiletune(tiletune.folder)
    (tiletune.folder / name).mkdir(exist_ok=True)
    host.env |= {"TMPDIR": str(tiletune.folder / name), "TILETUNE_DB_MODE": "network"}
    return host


def shapes(rows: Any) -> list[str]:
    return sorted("{m}x{n}x{k}".format(**row["problem"]) for row in rows)


def test_shards_keep_families_together_whatever_the_order(tiletune: Tiletune) -> None:
    def shard(index: int, words: list[str]) -> list[str]:
        return shapes(tiletune.json("tune", *words, *QUICK, "--shard", f"{index}/3"))

    parts = [shard(index, SHAPES) for index in range(3)]
    assert parts == [sorted(SHAPES[:3]), sorted(SHAPES[3:5]), sorted(SHAPES[5:])]
    assert parts == [shard(index, SHAPES[::-1]) for index in range(3)]


def test_an_empty_shard_is_done(tiletune: Tiletune) -> None:
    assert tiletune.json("tune", *SHAPES[:3], "--shard", "1/2") == []


@pytest.mark.parametrize("shard", ["4/4", "-1/4", "0/0", "1", "1/2/3", "a/b", ""])
def test_a_bad_shard(tiletune: Tiletune, shard: str) -> None:
    assert "I from 0 to N-1" in tiletune.error("tune", "8x8x8", "--shard", shard, status=2)


def test_a_run_resumes_on_another_host_and_a_third_sees_it_all(tiletune: Tiletune) -> None:
    on_host(tiletune, "first")("tune", SHAPES[0], *QUICK)
    before = on_host(tiletune, "first").json("query", SHAPES[0], "--trials", *SIM)
    on_host(tiletune, "second")("tune", *SHAPES[:2], *QUICK)

    third = on_host(tiletune, "third")
    assert third.json("query", SHAPES[0], "--trials", *SIM) == before
    assert shapes(third.json("query", *SIM)) == sorted(SHAPES[:2])
    assert not (tiletune.db / "data.mdb").exists()


@pytest.mark.parametrize(("number", "interval"), [(signal.SIGTERM, "3600"), (signal.SIGKILL, "0")])
def test_a_preempted_run_has_published(tiletune: Tiletune, number: int, interval: str) -> None:
    def trials(host: Tiletune) -> int:
        rows = host("db", "info", "--json", status=None).stdout
        return sum(row["trials"] for row in json.loads(rows or "[]"))

    first, second = on_host(tiletune, "first"), on_host(tiletune, "second")
    first.env["TILETUNE_DB_PUBLISH"] = interval
    witness = first if number == signal.SIGTERM else second
    many = (f"{m}x64x64" for m in range(1, 1000))
    with running(first, "tune", *many, *QUICK) as run:
        wait_until(lambda: trials(witness))
        seen = trials(witness)
        run.send_signal(number)
        run.finish(-number)
    assert trials(on_host(tiletune, "third")) >= seen


def test_a_folder_of_snapshots_works_wherever_it_is_copied(tiletune: Tiletune) -> None:
    host = on_host(tiletune, "node")
    host("tune", SHAPES[0], *QUICK)
    shutil.copytree(tiletune.db, tiletune.folder / "copy")
    (row,) = host.json("db", "info", "--db", "copy", env={"TILETUNE_DB_MODE": ""})
    assert (row["winners"], row["database"]["mode"]) == (1, "network")


def test_an_ordinary_database_moved_to_the_network_keeps_its_results(tiletune: Tiletune) -> None:
    tiletune.seed(SHAPES[0], winner=[CONFIG, 5, 6])
    tiletune.seed(SHAPES[1], winner=[CONFIG, 5, 6])
    (tiletune.db / "lock.mdb").unlink()
    data = (tiletune.db / "data.mdb").read_bytes()
    assert shapes(on_host(tiletune, "first").json("query")) == sorted(SHAPES[:2])
    on_host(tiletune, "first")("db", "forget", SHAPES[0])
    assert shapes(on_host(tiletune, "second").json("query")) == [SHAPES[1]]
    assert (tiletune.db / "data.mdb").read_bytes() == data
    assert not (tiletune.db / "lock.mdb").exists()


def test_a_deleted_database_does_not_return_from_a_hosts_copy(tiletune: Tiletune) -> None:
    host = on_host(tiletune, "node")
    host("tune", SHAPES[0], *QUICK)
    shutil.rmtree(tiletune.db)
    assert "there is no database" in host.error("query", *SIM, status=1)
    host("tune", SHAPES[1], *QUICK)
    assert shapes(host.json("query", *SIM)) == [SHAPES[1]]


def test_a_damaged_or_newer_snapshot_is_named(tiletune: Tiletune) -> None:
    tiletune.seed(SHAPES[0], winner=[CONFIG, 5, 6])
    tiletune.db.rename(tiletune.folder / "source")
    on_host(tiletune, "first")("db", "merge", "source")
    (snapshot,) = tiletune.db.glob("snapshots/*.snapshot")
    data = snapshot.read_bytes()
    for bad, cause in [
        (b"", "is damaged"),
        (data[:-20], "is damaged"),
        (data[:40] + bytes([data[40] ^ 1]) + data[41:], "is damaged"),
        (data[:18] + b"\xff" + data[19:], "use a newer tiletune"),
    ]:
        snapshot.write_bytes(bad)
        message = on_host(tiletune, "second").error("query", status=3)
        assert cause in message
        assert snapshot.name in message


def test_a_hosts_copy_is_not_kept_where_others_can_write(tiletune: Tiletune) -> None:
    host = on_host(tiletune, "node")
    host("tune", SHAPES[0], *QUICK)
    (own,) = (tiletune.folder / "node").glob("tiletune-*")
    own.chmod(0o777)
    assert "set TMPDIR" in host.error("query", status=3)


@pytest.mark.parametrize("name", ["TILETUNE_DB_MODE", "TILETUNE_DB_PUBLISH"])
def test_a_bad_setting(tiletune: Tiletune, name: str) -> None:
    host = on_host(tiletune, "node")
    assert f"{name} is 'x'" in host.error("tune", "8x8x8", *SIM, status=2, env={name: "x"})


def test_the_script_refuses_an_array_that_would_miss_a_shard() -> None:
    array = {f"SLURM_ARRAY_TASK_{key}": "4" for key in ("ID", "COUNT", "MAX")}
    command = ["bash", ROOT / "scripts/tune.sbatch"]
    result = subprocess.run(command, env=os.environ | array, capture_output=True, check=False)
    assert result.returncode == 2
    assert b"from 0" in result.stderr


@pytest.mark.skipif(
    os.geteuid() != 0 or not shutil.which("slurmctld", path="/usr/sbin"),
    reason="Slurm is not installed, or this is not root",
)
def test_a_slurm_array_gives_what_one_run_gives(tiletune: Tiletune) -> None:
    cluster = on_host(tiletune, "node")
    cluster.program = ROOT / "tests/cli/with_slurm.sh"
    submit = ("sbatch", ROOT / "scripts/tune.sbatch", *SHAPES, *QUICK)
    states = cluster(tiletune.folder / "slurm", *submit, env={"TILETUNE": str(tiletune.program)})
    assert states.stdout.split() == ["COMPLETED"] * 4
    logs = sorted(tiletune.folder.glob("tiletune-*_?.log"))
    assert len(logs) == 4
    for index, log in enumerate(logs):
        assert f"Shard {index}/4 has " in log.read_text()

    laptop = on_host(tiletune, "laptop")
    del laptop.env["TILETUNE_DB_MODE"]
    laptop("db", "merge", tiletune.db, "--db", "merged")
    laptop("tune", *SHAPES, *QUICK, "--db", "whole")
    merged = laptop.json("query", *SIM, "--db", "merged")
    assert shapes(merged) == sorted(SHAPES)
    assert merged == laptop.json("query", *SIM, "--db", "whole")
