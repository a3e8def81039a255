"""Budgets, signals, many GPUs, and all that can go wrong with a GPU overnight."""

import contextlib
import json
import os
import pty
import resource
import signal

import pytest
from conftest import Tiletune
from machine import Machine, keys_of, processes_of, running, wait_until

SHAPE = "16x1024x1024"
SHAPES = [f"{m}x1024x1024" for m in range(8, 16)]
FEW = ("--max-candidates", 4)
QUICK = ("--effort", "quick")
LONG = ("tune", *SHAPES[:2], "--effort", "exhaustive", "--json")


def outcomes(machine: Machine, *problems: str) -> set[str]:
    return {row.get("outcome", "ok") for row in machine.trials(*problems)}


@pytest.mark.parametrize(
    ("option", "value"),
    [("--budget", each) for each in ("", "0", "-5m", "8x", "1h30", "1e3", "1..5s", "nan", "400d")]
    + [("--memory", each) for each in ("", "4", "4X", "G", "-4G", "512M", "9999999T")],
)
def test_a_bad_quantity_is_refused(tiletune: Tiletune, option: str, value: str) -> None:
    assert f"{option} is '{value}'" in tiletune.error("tune", SHAPE, option, value, status=2)


def test_an_ample_budget_finishes_as_well_as_none(tiletune: Tiletune) -> None:
    machine = Machine(tiletune)
    (budgeted,) = machine.json("tune", SHAPE, "--budget", "1h30m")
    (free,) = machine.json("tune", SHAPE, "--db", machine.folder / "other")
    assert "reason" not in budgeted
    assert budgeted["time_us"] < 1.02 * free["time_us"]
    assert "0 tried" in machine("tune", SHAPE, "--budget", "1m").stderr


def test_a_short_budget_answers_every_problem(tiletune: Tiletune) -> None:
    result = Machine(tiletune)(*LONG, "--budget", "3s")
    assert [(row["time_us"] > 0, row["reason"]) for row in json.loads(result.stdout)] == [
        (True, "unfinished")
    ] * 2
    assert "2 answered but unfinished" in result.stderr


def test_the_budget_ends_a_hung_kernel_without_blame(tiletune: Tiletune) -> None:
    machine = Machine(tiletune, fault="hang")
    result = machine("tune", SHAPE, "--budget", "0.3s", "--timeout", "1d", status=1)
    assert "the budget ran out" in result.stderr
    assert "no results" in machine.error("query", status=1)
    assert not processes_of(machine)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_the_whole_group_stops_cleanly(tiletune: Tiletune, number: int) -> None:
    machine = Machine(tiletune)
    with running(machine, *LONG) as run:
        wait_until(lambda: len(machine.verifications()) > 40)
        os.killpg(run.pid, number)
        assert len(json.loads(run.finish(-number))) == 2
    assert "none failed" in run.said
    assert outcomes(machine, *SHAPES[:2]) == {"ok"}
    assert len({pid for _, pid, _ in machine.verifications()}) == 1
    assert not processes_of(machine)


def test_a_stopped_exhaustive_run_has_answered_every_problem(tiletune: Tiletune) -> None:
    machine = Machine(tiletune)
    with running(machine, "tune", *SHAPES, "--effort", "exhaustive") as run:
        wait_until(lambda: len(machine.verifications()) > 20 * len(SHAPES))
        run.send_signal(signal.SIGINT)
        run.finish(-signal.SIGINT)
    assert ["provisional" in row["note"] for row in machine.json("query")] == [True] * len(SHAPES)


def test_a_hung_worker_dies_with_its_parent(tiletune: Tiletune) -> None:
    machine = Machine(tiletune, fault="hang")
    with running(machine, "tune", SHAPE, "--timeout", "1d"):
        wait_until(machine.verifications)
    wait_until(lambda: not processes_of(machine))


@pytest.mark.parametrize(
    ("fault", "outcome"),
    [("wrong", "wrong"), ("hang", "timeout")]
    + [(each, "fault") for each in ("fault", "crash", "refused")],
)
def test_only_the_guilty_are_blamed(tiletune: Tiletune, fault: str, outcome: str) -> None:
    machine = Machine(tiletune)
    (best,) = machine.json("tune", SHAPE, *FEW, "--db", machine.folder / "other")
    env = {"FAKE_FAULT": fault, "FAKE_IN": keys_of(best)}
    result = machine("tune", SHAPE, *FEW, "--timeout", 0.2, env=env)
    assert f"4 tried, 1 {outcome}" in result.stderr
    failures = [row for row in machine.trials(SHAPE) if "outcome" in row]
    assert [(row["config"], row["outcome"]) for row in failures] == [(best["config"], outcome)]


def test_a_worker_that_hangs_outside_its_watch_is_replaced(tiletune: Tiletune) -> None:
    machine = Machine(tiletune)
    machine.state("stall").touch()
    machine("tune", SHAPE, *FEW, "--timeout", 0.1)
    assert not machine.state("stall").exists()
    assert outcomes(machine, SHAPE) == {"ok"}


def test_a_gpu_that_stays_broken_blames_no_kernel(tiletune: Tiletune) -> None:
    machine = Machine(tiletune)
    with running(machine, *LONG) as run:
        wait_until(lambda: len(machine.verifications()) > 40)
        machine.state("broken").touch()
        run.finish(3)
    assert "tiletune: cuda:0: the GPU stays broken" in run.said
    assert outcomes(machine, *SHAPES[:2]) == {"ok"}


def test_all_gpus_share_the_work_and_each_kind_gets_every_problem(tiletune: Tiletune) -> None:
    machine = Machine(tiletune, gpus="132,114,132")
    rows = machine.json("tune", *SHAPES[:4], *FEW, "--device", "all")
    assert len({(row["device"], row["problem"]["m"]) for row in rows if row["time_us"]}) == 8
    assert {gpu for gpu, _, _ in machine.verifications()} == {0, 1, 2}
    for label in {row["device"] for row in rows}:
        assert [row["trials"] for row in machine.json("query", "--device", label)] == [4] * 4


@pytest.mark.parametrize(("gpus", "status"), [("132,132", 0), ("132,114", 3)])
def test_the_others_go_on_without_a_broken_gpu(tiletune: Tiletune, gpus: str, status: int) -> None:
    machine = Machine(tiletune, gpus=gpus)
    machine.state("broken", 1).touch()
    result = machine("tune", *SHAPES[:4], *FEW, "--device", "all", status=status)
    assert "cuda:1: the GPU stays broken" in result.stderr
    assert len(machine.json("query")) == 4
    assert outcomes(machine, *SHAPES[:4]) == {"ok"}


def test_a_busy_gpu_is_refused_even_if_no_process_is_listed(tiletune: Tiletune) -> None:
    machine = Machine(tiletune)
    machine.state("unlisted").touch()
    machine("tune", SHAPES[0], *FEW)
    machine.state("busy").touch()
    assert "another job is using the GPU" in machine.error("tune", SHAPE, status=3)
    machine("tune", SHAPE, *FEW, "--allow-busy")


def test_an_idle_process_blocks_nothing(tiletune: Tiletune) -> None:
    machine = Machine(tiletune)
    machine.state("idle").touch()
    assert machine("tune", SHAPE, *FEW).stderr.count("an idle process") == 1


def test_times_that_another_job_disturbed_are_not_stored(tiletune: Tiletune) -> None:
    machine = Machine(tiletune)
    with running(machine, *LONG) as run:
        wait_until(machine.verifications)
        machine.state("busy").touch()
        run.hear("another job is using the GPU")
        machine.state("busy").unlink()
        run.hear("free again")
        before = len(machine.verifications())
        wait_until(lambda: len(machine.verifications()) > before + 40)
    assert max(row["time_us"] for row in machine.trials(*SHAPES[:2])) < 500


def test_two_runs_never_share_a_gpu(tiletune: Tiletune) -> None:
    machine = Machine(tiletune, gpus="132,132")
    with running(Machine(tiletune, fault="hang"), "tune", SHAPES[0], "--timeout", "1d") as first:
        wait_until(machine.verifications)
        result = machine("tune", SHAPES[1], *FEW, "--device", "all")
        assert "Leaving out cuda:0: another run" in result.stderr
        with running(machine, "tune", SHAPE, *FEW) as second:
            second.hear("waiting for another run")
            assert [gpu for gpu, _, _ in machine.verifications()].count(0) == 1
            first.kill()
            second.finish()


def test_memory_is_capped_and_a_problem_beyond_the_cap_is_named(tiletune: Tiletune) -> None:
    machine = Machine(tiletune)
    small, large = machine.json(
        "tune", SHAPE, "1x32768x32768", *FEW, "--memory", "1.5GiB", status=1
    )
    assert small["time_us"] > 0
    assert "--memory leaves no room" in large["reason"]
    assert 1 << 29 < max(held for _, _, held in machine.verifications()) <= 3 << 29


def test_a_full_disk_stops_the_run_and_spoils_nothing(tiletune: Tiletune) -> None:
    def fill_disk() -> None:
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    machine = Machine(tiletune)
    machine("tune", *SHAPES[:2], *FEW)
    result = machine(*LONG, status=3, preexec_fn=fill_disk)
    assert "if the disk is full" in result.stderr.splitlines()[-1]
    assert outcomes(machine, *SHAPES[:2]) == {"ok"}
    machine("tune", *SHAPES[:2], *QUICK)


@pytest.mark.parametrize("budget", [(), ("--budget", "1h")])
def test_stale_rows_are_timed_again(tiletune: Tiletune, budget: tuple[str, ...]) -> None:
    (old,) = Machine(tiletune).json("tune", SHAPE)
    count = len(Machine(tiletune).trials(SHAPE))
    upgraded = Machine(tiletune, driver="2.0")
    upgraded("tune", SHAPES[0], *FEW)
    assert upgraded.json("query", SHAPE)[0]["stale"]
    (new,) = upgraded.json("tune", SHAPE, *QUICK, *budget)
    assert not new["stale"]
    assert new["time_us"] == pytest.approx(old["time_us"], rel=0.02)
    assert len(upgraded.trials(SHAPE)) >= count


def test_retuning_under_a_budget_ends(tiletune: Tiletune) -> None:
    machine = Machine(tiletune)
    machine("tune", SHAPE, *QUICK)
    assert "16 tried" in machine("tune", SHAPE, *QUICK, "--retune", "--budget", "1h").stderr


def test_the_summary_names_the_worst_loss(tiletune: Tiletune) -> None:
    said = Machine(tiletune)("tune", "8x64x64", "8x8192x8192", *FEW).stderr
    assert "Problems:   2 answered by a narrowed search\n" in said
    assert "the vendor is faster on 1, most on 8x64x64" in said
    assert "Candidates: 8 tried, none failed" in said
    assert "\r" not in said


def test_a_terminal_gets_a_bar(tiletune: Tiletune) -> None:
    ours, theirs = pty.openpty()
    Machine(tiletune)("tune", SHAPE, *FEW, "--budget", "2h", stderr=theirs)
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
        while chunk := terminal.read(4096):
            shown += chunk
    assert b"-] 0/1 " in shown
    assert b" left  " in shown
    assert f"us, best of 4, for {SHAPE}".encode() in shown
