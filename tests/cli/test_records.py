"""What a run stores, and what later runs make of it, on make-believe GPUs."""

import json

import pytest
from conftest import Tiletune
from machine import Machine, keys_of, running, wait_until

SHAPE = "16x1024x1024"
QUICK = ("tune", SHAPE, "--effort", "quick")
ONE = ("tune", SHAPE, "--max-candidates", 1)


@pytest.fixture
def machine(tiletune: Tiletune) -> Machine:
    return Machine(tiletune)


def test_a_broken_assembler_bans_no_config(machine: Machine) -> None:
    said = machine(*QUICK, env={"FAKE_FAULT": "unbuilt"}, status=3).stderr
    assert "no kernel could be built: No space left on device" in said
    assert "16 tried, none failed" in machine(*QUICK).stderr


@pytest.mark.parametrize("driver", ["1.0", "2.0"])
def test_a_broken_assembler_costs_no_winner(machine: Machine, driver: str) -> None:
    (winner,) = machine.json(*QUICK)
    env = {"FAKE_FAULT": "unbuilt", "FAKE_DRIVER": driver}
    assert "No space left on device" in machine(*QUICK, "--retune", env=env, status=3).stderr
    assert machine.json("query", SHAPE)[0]["config"] == winner["config"]


def test_a_winner_that_fails_is_dropped_before_any_final(machine: Machine) -> None:
    (winner,) = machine.json(*QUICK)
    machine.env.update(FAKE_FAULT="wrong", FAKE_IN=keys_of(winner))
    with running(machine, "tune", SHAPE, "--retune", "--effort", "exhaustive"):
        wait_until(lambda: any("outcome" in row for row in machine.trials(SHAPE)))
    assert "no winner" in machine("query", SHAPE, status=1).stderr


def test_a_slow_final_does_not_mislead_a_later_search(machine: Machine) -> None:
    def tried(throttle: str) -> set[str]:
        machine.env.update(FAKE_THROTTLE=throttle, TILETUNE_DB=str(machine.folder / throttle))
        machine(*QUICK)
        machine("tune", SHAPE)
        return set(map(keys_of, machine.trials(SHAPE)))

    assert tried("1.5") == tried("1")


def test_a_launch_without_memory_blames_no_kernel(machine: Machine) -> None:
    said = machine(*ONE, env={"FAKE_FAULT": "starved"}, status=1).stderr
    assert "out of memory" in said
    assert "none failed" in said


def test_retuning_gives_a_time_out_another_chance(machine: Machine) -> None:
    machine(*ONE, "--timeout", 0.1, env={"FAKE_FAULT": "hang"}, status=1)
    machine(*ONE, status=1)
    machine(*ONE, "--retune")


@pytest.mark.parametrize("name", ["./missing.so", "libmissing.so"])
def test_a_mistyped_vendor_library_is_an_error(machine: Machine, name: str) -> None:
    said = machine(*ONE, env={"TILETUNE_CUBLASLT": name, "FAKE_VENDORS": "0"}, status=3).stderr
    assert f"TILETUNE_CUBLASLT is '{name}'" in said
    assert bool(machine.verifications()) == ("/" not in name)


def test_a_missing_vendor_library_is_mentioned_and_erases_nothing(machine: Machine) -> None:
    (before,) = machine.json(*ONE)
    machine.env.pop("TILETUNE_CUBLASLT", None)
    said = machine(*QUICK, "8x64x64", env={"FAKE_VENDORS": "0"}).stderr
    assert said.count("cuBLASLt was not found") == 1
    assert machine.json("query", SHAPE)[0]["vendor_us"] == before["vendor_us"]


def test_the_vendor_may_win_its_final_with_its_sixth(machine: Machine) -> None:
    (plain,) = machine.json(*ONE)
    (row,) = machine.json("bench", SHAPE, env={"FAKE_VENDORS": "6", "FAKE_THROTTLE": "1.5"})
    assert row["vendor_us"] == pytest.approx(1.1 * plain["vendor_us"], rel=0.01)


def test_bench_prints_what_it_timed_before_a_failure(machine: Machine) -> None:
    shapes = [f"{m}x64x64" for m in range(1, 200)]
    with running(machine, "bench", *shapes, "split_k=1", "--json") as run:
        run.hear(" us")
        machine.state("broken").touch()
        rows = json.loads(run.finish(3))
    assert rows
    assert all(row["time_us"] > 0 for row in rows)


def test_bench_says_whose_winner_it_times(machine: Machine) -> None:
    machine(*ONE)
    assert "tuned for chained timing" in machine("bench", SHAPE, "--timing", "hot").stdout
    assert "tuned for" not in machine("bench", SHAPE).stdout


def test_the_vendor_can_be_left_out(machine: Machine) -> None:
    said = machine(*ONE, env={"TILETUNE_CUBLASLT": "none", "FAKE_VENDORS": "0"}).stderr
    assert "cuBLASLt" not in said
