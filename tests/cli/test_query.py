"""Looking results up, and choosing the database and the device."""

import mmap

import pytest
from conftest import Tiletune

SHAPE = "16x4096x4096"
TRIALS = [
    ["stages=2", 14.0],
    ["stages=3", 9.0],  # a lucky sample, which lost the final
    ["stages=4", 10.5],
    ["stages=5", "out-of-bounds", "wrote past the end of C"],
]


@pytest.fixture
def tuned(tiletune: Tiletune) -> Tiletune:
    tiletune.seed(SHAPE, trials=TRIALS, winner=["stages=4", 10.0, 12.5])
    return tiletune


def stages(tiletune: Tiletune, *args: object) -> list[int]:
    return [row["config"]["stages"] for row in tiletune.json("query", *args)]


def test_the_winner(tuned: Tiletune) -> None:
    (row,) = tuned.json("query", "-", input="group,m,n,k\ndecode,16,4096,4096\n")
    expected = {"group": "decode", "source": "measured", "trials": 4, "stale": False}
    times = {"time_us": 10.0, "spread": 0.01, "vendor_us": 12.5, "speedup": 1.25}
    assert row.items() >= (expected | times).items()
    assert row["tflops"] == pytest.approx(2 * 16 * 4096 * 4096 / 10e6, rel=1e-5)
    assert "note" not in row

    line = tuned("query", SHAPE).stdout.splitlines()[1]
    assert line.split()[:9] == f"{SHAPE} bf16 nt 10.00 1.0% 12.50 1.250 53.7 4".split()
    assert " stages=4 " in line
    assert "chiplets" in row["config"]
    assert "chiplets" not in line


@pytest.mark.parametrize("command", ["query", "query --json", "query --trials", "export"])
def test_every_output_admits_a_loss(tiletune: Tiletune, command: str) -> None:
    tiletune.seed(SHAPE, winner=["stages=4", 10.0, 9.9])
    assert "vendor is faster" in tiletune(*command.split()).stdout


def test_top_lists_the_winner_and_then_correct_configs(tuned: Tiletune) -> None:
    assert stages(tuned, SHAPE, "--top", 2) == [4, 3]
    assert stages(tuned, SHAPE, "--top", 9) == [4, 3, 2]
    tuned.seed(SHAPE, run=2, trials=[["stages=3", "wrong", "differs"], ["stages=2", 13.0]])
    assert [row["time_us"] for row in tuned.json("query", SHAPE, "--top", 9)] == [10.0, 13.0]


def test_trials_give_reasons(tuned: Tiletune) -> None:
    assert stages(tuned, SHAPE, "--trials") == [4, 3, 2, 5]
    failure = tuned.json("query", SHAPE, "--trials")[-1]
    assert (failure["outcome"], failure["reason"]) == ("out-of-bounds", "wrote past the end of C")
    assert "time_us" not in failure
    assert "out-of-bounds: wrote past the end of C" in tuned("query", "--trials").stdout


def test_a_problem_whose_trials_all_failed(tiletune: Tiletune) -> None:
    tiletune.seed(SHAPE, trials=TRIALS[3:])
    assert "has trials but no winner" in tiletune.error("query", SHAPE, status=1)
    assert "no winner is stored" in tiletune.error("query", status=1)
    assert tiletune.json("query", SHAPE, "--trials", status=1)[0]["outcome"] == "out-of-bounds"


def test_without_problems_options_narrow_the_list(tuned: Tiletune) -> None:
    tuned.seed("8x64x64", dtype="f16", winner=["stages=6", 2.0])
    tuned.seed("512x64x64", timing="hot", winner=["stages=7", 2.0])
    assert stages(tuned) == [6, 4, 7]
    assert stages(tuned, "--dtype", "f16") == [6]
    assert stages(tuned, "--timing", "hot") == [7]
    assert " hot " in tuned("query").stdout
    assert "with these options" in tuned.error("query", "--layout", "tt", status=1)


@pytest.mark.parametrize(
    ("args", "difference"),
    [
        ("17x4096x4096", "m=16 instead of m=17"),
        ("16x4096x2048", "k=4096 instead of k=2048"),
        (f"{SHAPE} --dtype f16", "dtype=bf16 instead of dtype=f16"),
        (f"{SHAPE} --lda 4160", "lda=4096 instead of lda=4160"),
        (f"{SHAPE} --timing separated", "timing=chained instead of timing=separated"),
    ],
)
def test_an_untuned_problem_names_the_closest(tuned: Tiletune, args: str, difference: str) -> None:
    tuned.seed("1x4096x4096", winner=["stages=2", 9.0])
    way_out = "give '--timing chained'" if "--timing" in args else "run 'tiletune tune'"
    assert f"has {difference}; {way_out}" in tuned.error("query", *args.split(), status=1)


def test_untuned_problems_do_not_hide_the_others(tuned: Tiletune) -> None:
    rows = tuned.json("query", "1x1x1", SHAPE, status=1)
    assert [row.get("reason") for row in rows] == ["not tuned", None]


def test_stale_rows_are_marked(tuned: Tiletune) -> None:
    tuned.seed("32x64x64", run=2, generator="000000000000", winner=["stages=2", 2.0])
    assert [row["stale"] for row in tuned.json("query")] == [False, True]
    tuned.seed("64x64x64", run=3, driver="590.2", winner=["stages=2", 2.0])
    assert [row["stale"] for row in tuned.json("query")] == [True, True, False]
    assert " stale " in tuned("query", SHAPE).stdout


def test_simulated_results_are_shown_only_on_request(tiletune: Tiletune) -> None:
    tiletune.seed(SHAPE, run=2, simulated=True, winner=["stages=2", 1.0])
    assert "--device: sim:sm_90" in tiletune.error("query", status=1)
    tiletune.seed(SHAPE, winner=["stages=4", 10.0])
    assert stages(tiletune) == stages(tiletune, "--device", "sm_90") == [4]
    assert tiletune.json("query", "--device", "sim:sm_90")[0]["source"] == "estimated"


def test_choosing_among_several_gpus(tuned: Tiletune) -> None:
    tuned.seed(SHAPE, run=2, name="NVIDIA H100 PCIe", multiprocessors=114, winner=["stages=3", 1.0])
    message = tuned.error("query", status=2, env={"CUDA_VISIBLE_DEVICES": ""})
    assert "--device: sm_90-114sm-50MiB-80GiB (NVIDIA H100 PCIe), sm_90-132sm" in message
    assert stages(tuned, "--device", "sm_90-132sm-50MiB-80GiB") == [4]
    assert stages(tuned, "--device", "pcie") == [3]
    assert "matches several" in tuned.error("query", "--device", "H100", status=2)
    assert "matches no GPU" in tuned.error("query", "--device", "MI300X", status=1)


def test_where_the_database_is(tiletune: Tiletune) -> None:
    assert "no database in elsewhere;" in tiletune.error("query", "--db", "elsewhere", status=1)
    assert f"in {tiletune.db};" in tiletune.error("query", status=1)
    message = tiletune.error("query", status=1, env={"TILETUNE_DB": ""})
    assert f"in {tiletune.folder}/tiletune;" in message
    assert not any(tiletune.folder.iterdir())


def test_reading_needs_no_lock_file(tuned: Tiletune) -> None:
    lock = tuned.db / "lock.mdb"
    lock.unlink()
    lock.mkdir()  # unlike permissions, this stops root too
    assert stages(tuned) == [4]


def test_a_damaged_database(tuned: Tiletune) -> None:
    (tuned.db / "data.mdb").write_bytes(b"not a database" * 1000)
    assert "is damaged" in tuned.error("query", status=3)


def test_a_wiped_page_gives_a_refusal_or_does_no_harm(tiletune: Tiletune) -> None:
    trials = [[f"prefetch={i}", 1.0 + i] for i in range(250)]
    tiletune.seed(SHAPE, trials=trials, winner=trials[0])
    data = tiletune.db / "data.mdb"
    sound, answer = data.read_bytes(), tiletune("query", "--trials").stdout
    refusals = 0
    for start in range(0, len(sound.rstrip(b"\0")), mmap.PAGESIZE):
        data.write_bytes(sound[:start] + bytes(mmap.PAGESIZE) + sound[start + mmap.PAGESIZE :])
        if tiletune("query", "--trials", status=None).stdout != answer:
            assert "is damaged" in tiletune.error("query", "--trials", status=3)
            refusals += 1
    assert refusals > 5
