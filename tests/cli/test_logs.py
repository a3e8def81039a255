"""Logs of TunableOp, cuBLASLt, hipBLASLt and rocBLAS. Most calls are m=96 n=8 k=64."""

import pytest
from conftest import Tiletune
from reading import WORKLOADS, Reading, read

LOGS = {
    "tunableop/results.csv": Reading(
        [
            "8x96x64 bf16 nt lda=72 ldc=104 2",
            "8x96x64 tf32 tn 1",
            "8x96x64 f16 nt epilogue=bias 1",
            "1x96x64 f64 nn batch=5 1",
            "8x96x64 e5m2,e4m3 nt out=f16 epilogue=row_scale+column_scale+bias 1",
            "8x96x64 e4m3fnuz nt epilogue=scale 1",
        ],
        {"complex types": 1},
        [],
    ),
    "cublaslt/trace.log": Reading(
        [
            "8x96x64 bf16 nt lda=72 2",
            "8x96x64 tf32 tn epilogue=beta+bias+gelu 1",
            "8x96x64 bf16 nn batch=5 1",
            "8x96x64 f16 nt lda=72 acc=f16 1",
            "8x96x64 e5m2,e4m3 nt epilogue=scale+row_scale 1",
        ],
        {
            "block scales": 1,
            "the epilogue EPILOGUE_DGELU": 1,
            "beta with a C that is stored unlike the result": 1,
        },
        [],
    ),
    "rocm_command/calls.log": Reading(
        [
            "8x96x64 bf16 nt lda=72 ldc=104 1",
            "8x96x64 e5m2,e4m3 nt out=f16 epilogue=scale+column_scale+bias+gelu 1",
            "8x96x64 tf32 nn 1",
            "8x96x64 f16 tn acc=f16 epilogue=alpha+beta 1",
            "8x96x64 f32 nn batch=5 1",
        ],
        {
            "block scales": 1,
            "grouped products": 1,
            "batches whose matrices are shared, interleaved or spaced apart": 1,
            "complex types": 1,
            "empty products": 1,
            "the function axpy": 1,
        },
        [],
    ),
    "rocm_yaml/profile.yaml": Reading(
        ["8x96x64 bf16 nt epilogue=bias+relu 7", "8x96x64 f64 tn ldb=100 42", "8x96x64 s8 nn 2"],
        {"gradient epilogues": 3, "complex types": 5},
        [],
    ),
}
CALL = "rocblas-bench -m 96 -n 8 -k 64\n"
COMPLEX = "rocblas-bench -r f32_c -m 96 -n 8 -k 64\n"


@pytest.mark.parametrize("name", LOGS)
def test_calls_become_row_major_problems(tiletune: Tiletune, name: str) -> None:
    assert read(tiletune, WORKLOADS / name) == LOGS[name]


@pytest.mark.parametrize("name", LOGS)
def test_a_log_from_powershell_reads_alike(tiletune: Tiletune, name: str) -> None:
    text = (WORKLOADS / name).read_text().replace("\n", "\r\n")
    (tiletune.folder / "saved").write_bytes(text.encode("utf-16"))
    assert read(tiletune, "saved") == LOGS[name]


def test_every_call_of_a_long_mixed_log_is_counted(tiletune: Tiletune) -> None:
    chatter = "{'loss': 1.5}\n" + "\r50%|#####" * 10_000 + "x" * 2**21 + "\0\0"
    calls = "".join((WORKLOADS / name).read_text() for name in LOGS)

    def count(reading: Reading) -> tuple[int, int]:
        return sum(int(row.split()[-1]) for row in reading.rows), sum(reading.left_out.values())

    assert count(read(tiletune, text=chatter + calls * 100)) == (6900, 1800)


def test_obstacles_are_named_with_their_first_line(tiletune: Tiletune) -> None:
    result = tiletune("shapes", "-", input=CALL + COMPLEX + CALL + COMPLEX)
    assert result.stderr == "tiletune: -:2: left out 2 calls: complex types\n"


def test_countless_obstacles_make_a_short_list(tiletune: Tiletune) -> None:
    text = CALL + "".join(f"rocblas-bench -f f{i}\n" for i in range(1000))
    left_out = read(tiletune, text=text).left_out
    assert (len(left_out), sum(left_out.values())) == (101, 1000)


def test_weights_do_not_overflow(tiletune: Tiletune) -> None:
    line = f"- {{ function: matmul, M: 1, N: 1, K: 1, call_count: {2**63 - 2} }}\n"
    assert read(tiletune, text=line * 2).rows == [f"1x1x1 f16 nn {2**63 - 1}"]


def test_a_log_with_nothing_to_tune_does_not_select_everything(tiletune: Tiletune) -> None:
    tiletune.seed("8x96x64")
    result = tiletune("export", "-", input=COMPLEX, status=1)
    assert not result.stdout
    assert "every call was left out" in result.stderr


def test_a_log_that_was_cut_off_keeps_its_other_calls(tiletune: Tiletune) -> None:
    reading = read(tiletune, text=CALL + CALL[:-6])
    assert reading.rows == ["8x96x64 f32 nn 1"]
    assert "the last line is cut short: k is missing" in next(iter(reading.left_out))
    assert "the last line has no end" in read(tiletune, text=CALL + CALL[:-2]).notes[0]


def test_commands_that_ran_into_each_other_are_not_blended(tiletune: Tiletune) -> None:
    blend = "hipblaslt-bench -m 1 -n 2 -k 3 --transA T hipblaslt-bench -m 4 -n 5 -k 6"
    reading = read(tiletune, text=f"{CALL}\n{blend}\n")
    assert reading.rows == read(tiletune, text=f"{CALL}\n").rows
    (obstacle,) = reading.left_out
    assert obstacle.startswith("commands that ran into each other")


def test_options_do_not_change_calls(tiletune: Tiletune) -> None:
    reading = read(tiletune, "--dtype", "f16", text=CALL)
    assert reading.rows == ["8x96x64 f32 nn 1"]
    assert "whatever the options say" in reading.notes[0]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("hipblaslt-bench -m 96 -n 8", "k is missing"),
        ("hipblaslt-bench -m -96 -n 8 -k 64", "m is '-96'"),
        ("hipblaslt-bench -m 96 -n 8 -k 2147483648", "from 0 to 2147483647"),
        ("hipblaslt-bench -m 96 -n 8 -k 64 --transA X", "transA is 'X'"),
        ("hipblaslt-bench -m 96 -n 8 -k 64 --lda 64", "a leading dimension is 64"),
        ("hipblaslt-bench" + "".join(f" --o{i}" for i in range(129)), "more than 128 values"),
        ("hipblaslt-bench -m 96 -n 8 -k 64 \\\n --transA T", "goes on in the next line"),
        ("./rocblas-bench \\\n -m 96 -n 8 -k 64", "goes on in the next line"),
        ("GemmTunableOp_Half_TN,tn_96_8", "k is ''"),
        ("GemmTunableOp_Half_TN,96_8_64", "is not like tn_8_8_8"),
        ("GemmStridedBatchedTunableOp_Half_TN,tn_96_8_64", "B is missing"),
        ("- { function: matmul, M: 96,", "bad YAML"),
        ("- { function: matmul, M: [96, 128] }", "a value is a list"),
        ("[Trace][cublasLtMatmul] Adesc=[type=R_32F rows=8", "ends before its beta"),
        ("[Trace][cublasLtMatmul] beta=0", "is missing"),
    ],
    ids=lambda text: text[:50],
)
def test_bad_calls(tiletune: Tiletune, line: str, cause: str) -> None:
    message = tiletune.error("shapes", "-", input=f"{CALL}\r\n{line}\n{CALL}", status=2)
    assert message.startswith("tiletune: -:3: ")
    assert cause in message


def test_tune_reports_calls_without_a_kernel(tiletune: Tiletune) -> None:
    text = "m,n,k,dtype\n8,64,64,s4\n8,64,64,f16\n"
    options = ["--device", "sim:sm_90", "--max-candidates", "1"]
    nibbles, plain = tiletune.json("tune", "-", *options, input=text, status=1)
    assert "not generated yet" in nibbles["reason"]
    assert "config" not in nibbles
    assert plain["time_us"] > 0
    message = tiletune.error(
        "query", "8x64x64", "--dtype", "f16", "--epilogue", "bias", *options[:2], status=1
    )
    assert "epilogue=none instead of epilogue=bias" in message
