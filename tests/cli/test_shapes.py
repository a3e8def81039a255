"""Problems on the command line and in CSV files."""

import pytest
from conftest import ROOT, Tiletune
from reading import WORKLOADS, Reading, read

CLEAN = "group,m,n,k,dtype\ndecode,16,4096,14336,f16\nlarge,2048,1024,512,bf16\n"


def test_defaults(tiletune: Tiletune) -> None:
    sizes = {"m": 16, "n": 32, "k": 64, "batch": 1, "lda": 64, "ldb": 64, "ldc": 32}
    words = {"dtype": "bf16", "layout": "nt", "acc": "f32", "out": "bf16", "epilogue": "none"}
    assert tiletune.json("shapes", "16x32x64") == [{"problem": sizes | words, "weight": 1}]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--layout TN", {"layout": "tn", "lda": 16, "ldb": 32}),
        ("--dtype torch.float16", {"dtype": "f16", "out": "f16"}),
        ("--dtype int8", {"dtype": "s8", "acc": "s32", "out": "s32"}),
        ("--dtype e4m3,e5m2", {"dtype": "e4m3,e5m2", "out": "bf16"}),
        ("--out f32 --acc f16 --dtype f16", {"out": "f32", "acc": "f16"}),
        ("--epilogue GELU+beta,bias", {"epilogue": "beta+bias+gelu"}),
        ("--batch 8 --ldb 72 --epilogue none", {"batch": 8, "lda": 64, "ldb": 72}),
    ],
)
def test_options(tiletune: Tiletune, options: str, expected: dict[str, object]) -> None:
    (row,) = tiletune.json("shapes", "16x32x64", *options.split())
    assert row["problem"].items() >= expected.items()


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("16x4096", "'16x4096': write a shape as MxNxK"),
        ("16,32,64", "write a shape as MxNxK"),
        ("0x1x1", "m is '0'"),
        ("1x1.5x1", "n is '1.5'"),
        ("1x1x2147483648", "from 1 to 2147483647"),
        ("8x8x8 --lda 4", "a stored row of A has 8 elements"),
        ("8x8x8 --dtype f17", "the types are f16 bf16"),
        ("8x8x8 --dtype s32", "only for acc and out"),
        ("8x8x8 --layout nx", "nn, nt, tn or tt"),
        ("8x8x8 --epilogue tanh", "join with + some of alpha scale"),
        ("8x8x8 --epilogue relu+gelu", "only one of relu, gelu and silu"),
        ("missing.csv", "cannot read missing.csv: No such file"),
        (".", "Is a directory"),
    ],
)
def test_bad_problems(tiletune: Tiletune, args: str, cause: str) -> None:
    assert cause in tiletune.error("shapes", *args.split(), status=2)


@pytest.mark.parametrize("sign", "xX")
def test_a_list_of_shapes(tiletune: Tiletune, sign: str) -> None:
    text = "# maxima\r\n\r\n16x32x64\r\n 8x8x8 \r\n16x32x64".replace("x", sign)
    assert tiletune.json("shapes", "-", input=text) == tiletune.json(
        "shapes", "16x32x64", "8x8x8", "16x32x64"
    )
    assert "-:2: k is empty" in tiletune.error("shapes", "-", input="1x2x3\n4x5\n", status=2)


def test_a_folder_stands_for_its_model(tiletune: Tiletune) -> None:
    config = tiletune.folder / "config.json"
    config.symlink_to(ROOT / "tests/workloads/model/dense.json")
    rows = tiletune.json("shapes", ".", "--tokens", "1")
    assert rows == tiletune.json("shapes", config, "--tokens", "1")


def test_repeats_become_weights_in_first_seen_order(tiletune: Tiletune) -> None:
    args = ["9x9x9", "2048x1024x512", "-", "9X9X9", "--ldc", "4096"]
    assert tiletune("shapes", *args, input=CLEAN).stdout.splitlines() == [
        "group   problem                         weight",
        "        9x9x9 bf16 nt ldc=4096               2",
        "large   2048x1024x512 bf16 nt ldc=4096       2",
        "decode  16x4096x14336 f16 nt                 1",
    ]


def test_options_fill_only_empty_cells(tiletune: Tiletune) -> None:
    text = 'm,n,k,dtype\n1,2,3,\n1,2,3,"f16,bf16"\n4,5,6\n'
    rows = tiletune.json("shapes", "-", "--dtype", "f32", input=text)
    assert [row["problem"]["dtype"] for row in rows] == ["f32", "f16,bf16", "f32"]


SAVED_FORMS = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16be": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "latin-1 title": ("Größen\n" + CLEAN).encode("latin-1"),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "no final newline": CLEAN.rstrip().encode(),
    "semicolons": ("sep=;\n" + CLEAN.replace(",", ";").replace("512", "512,00")).encode(),
    "spaces": CLEAN.replace(",", "\u00a0, ").encode(),
    "title and blanks": ("Shapes, v2\n\n" + CLEAN.replace("\n", ",,\n,,,\n\n")).encode(),
    "comment and total": (CLEAN + "#old,1,2,3\nTotal,2064,5120,14848\n").encode(),
    "prose": (
        "# tokens 1, 16, 256\n" + CLEAN + "#####\n# a, b, c, d\nSaved 2024-01-02 10:30 on 8 GPUs\n"
    ).encode(),
    "number formats": CLEAN.replace("4096", '"4,096"').replace("14336", "14 336.0").encode(),
    "other columns": b'K,Note,"N",DType,M,Group\n14336,"a, ""b""\nc",4096,FP16,16,decode\n'
    b"512,,1024,bfloat16,2048,large\n",
    "joined": b"group,m,n,k,dtype\ndecode,16,4096,14336,f16\nk,n,m,group\n512,1024,2048,large\n",
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_saved_forms_read_alike(tiletune: Tiletune, form: str) -> None:
    (tiletune.folder / "saved.csv").write_bytes(SAVED_FORMS[form])
    assert tiletune.json("shapes", "saved.csv") == tiletune.json("shapes", "-", input=CLEAN)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("header", ["m,n,k,group", '"m","n","k","group"'])
def test_joined_files_keep_their_byte_order_marks(
    tiletune: Tiletune, encoding: str, header: str
) -> None:
    files = [f"{header}\r\n{row}\r\n".encode(encoding) for row in ("1,2,3,a", "4,5,6,b")]
    (tiletune.folder / "joined.csv").write_bytes(b"".join(files))
    assert read(tiletune, "joined.csv") == Reading(
        ["a 1x2x3 bf16 nt 1", "b 4x5x6 bf16 nt 1"], {}, []
    )


def test_rows_with_sizes_are_read_or_counted(tiletune: Tiletune) -> None:
    text = "group,m,n,k\n#1,1,2,3\n#old,4,5,6\ntotal,7,8,9\nm,n,k\n#16,8,8\n# 32,8,8\n"
    assert read(tiletune, text=text) == Reading(
        ["#1 1x2x3 bf16 nt 1"],
        {
            "rows that begin with #, which are comments": 3,
            "rows that begin with Total, which are taken for sums": 1,
        },
        [],
    )


def test_the_longest_epilogue(tiletune: Tiletune) -> None:
    steps = "alpha+scale+row_scale+column_scale+beta+bias+silu+out_scale"
    assert read(tiletune, "1x1x1", "--epilogue", steps).rows == [
        f"1x1x1 bf16 nt epilogue={steps} 1"
    ]


def test_all_columns(tiletune: Tiletune) -> None:
    assert read(tiletune, WORKLOADS / "csv/shapes.csv").rows == [
        "decode 16x4096x512 e4m3,e5m2 nt lda=520 out=f16 epilogue=scale+bias 12",
        'a "b" 8x24x32 f16 tn batch=3 acc=f16 1',
    ]


def test_aiter(tiletune: Tiletune) -> None:
    assert read(tiletune, WORKLOADS / "csv/aiter.csv") == Reading(
        [
            "8x96x64 f16 nt out=f32 epilogue=bias 1",
            "8x96x64 e4m3fnuz nt epilogue=scale 1",
            "8x96x64 bf16 nt batch=4 1",
            "8x96x64 s8 nt out=bf16 epilogue=row_scale+column_scale 1",
        ],
        {"preshuffled weights": 1, "the type torch.float4_e2m1fn_x2": 1, "grouped experts": 2},
        [],
    )


def test_a_quantised_file_without_types_does_not_pass_for_bf16(tiletune: Tiletune) -> None:
    for name in "a8w8.csv", "a8w8_blockscale.csv":
        (tiletune.folder / name).write_text("M,N,K\n1,2,3\n")
        assert read(tiletune, name, "--dtype", "s8").rows == ["1x2x3 s8 nt 1"]
    assert "give --dtype" in tiletune.error("shapes", "a8w8.csv", status=2)
    (obstacle,) = read(tiletune, "a8w8_blockscale.csv", status=1).left_out
    assert obstacle.startswith("blockscale")


def test_a_header_alone_does_not_stop_other_files(tiletune: Tiletune) -> None:
    expected = Reading(["1x2x3 bf16 nt 1"], {}, ["the file has no problem in it"])
    assert read(tiletune, "1x2x3", text="M,N,K") == expected


def test_ignored_columns_are_named(tiletune: Tiletune) -> None:
    result = tiletune("shapes", "-", input="m,n,k,dtpye,us\n1,2,3,f16,4.5\n")
    assert result.stderr == "tiletune: -:1: ignoring columns: dtpye, us\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "bad.csv is empty"),
        ("1,2,3\n", "header names the columns m, n and k"),
        ("m,n,k\n", "bad.csv has no problem in it"),
        ("m,n,k\n#N/A,2,3\n", "bad.csv:2: m is '#N/A'"),
        ("m,n,k\n#DIV/0!,2,3\n", "bad.csv:2: m is '#DIV/0!'"),
        ("m,n,k\n1,2,3\n#REF!,,\n", "bad.csv:3: m is '#REF!'"),
        ("m,n,k\n####,2,3\n", "bad.csv:2: m is '####'"),
        ("m,n,k\n#NV,2,3\n", "bad.csv:2: m is '#NV'"),
        ("m,n,k\n#¡REF!,2,3\n", "bad.csv:2: m is '#¡REF!'"),
        ("group,m,n,k\na,1,2,3\nb;32;64;64\n", "bad.csv:3: the row has sizes, but not under"),
        ("group,m,n,k\na,1,2,3\nb\t32\t64\t64\n", "separate its cells with ','"),
        ("group\tm\tn\tk\na\t1\t2\t3\nb 32 64 64\n", "separate its cells with tabs"),
        ("group,m,n,k\na,1,2,3\n32x64x64\n", "bad.csv:3: the row has sizes, but not under"),
        ("1,2,3\nm,n,k\n4,5,6\n", "bad.csv:1: the row has sizes, but is above the header"),
        ('m,n,k,group\n1,2,3,"a\n4,5,6,"b"\n', "bad.csv:2: a quoted cell takes in the next row"),
        ("m,n,k,weight\n1,2,3,0\n", "bad.csv:2: weight is '0'"),
        ("m,n,k,bias\n1,2,3,maybe\n", "bad.csv:2: bias is 'maybe'"),
        ("transA,transB,m,n,k\nT,N,1,2,3\n", "column-major"),
        ("m,n,k,M\n", "bad.csv:1: two columns are named M"),
        ("m,n,k\r\n\r\n1,2,x\r\n", "bad.csv:3: k is 'x'"),
        ('group,m,n,k\n"a\nb",1,2,3\nc,1,,3\n', "bad.csv:4: n is empty"),
        ("m,n,k\n1.024,2,3\n", "bad.csv:2: '1.024' is ambiguous"),
        ("m;n;k\n1,000;2;3\n", "bad.csv:2: '1,000' is ambiguous"),
        ("m,n,k\n1.43E+04,2,3\n", "bad.csv:2: m is '1.43E+04'"),
        ("m,n,k\n16,4,096,512\n", "bad.csv:2: the row has 4 cells"),
        ('m,n,k,group\n1,2,3,"a\n4,5,6,b\n', "bad.csv:2: a quotation mark is never closed"),
        ("m,n,k\n1\x006,2,3\n", "bad.csv:2: a cell holds a zero byte"),
        pytest.param("m,n,k\n" + "1" * 2**21, "bad.csv:2: the row is longer", id="long row"),
    ],
)
def test_bad_files(tiletune: Tiletune, text: str, cause: str) -> None:
    (tiletune.folder / "bad.csv").write_bytes(text.encode())
    assert cause in tiletune.error("shapes", "bad.csv", status=2)


def test_limit_on_problems(tiletune: Tiletune) -> None:
    text = "m,n,k\n" + "".join(f"{m},8,8\n" for m in [*range(1, 100_001), 1, 100_001])
    assert "-:100003: there are more than 100000" in tiletune.error(
        "shapes", "-", input=text, status=2
    )


def test_limit_on_file_size(tiletune: Tiletune) -> None:
    with (tiletune.folder / "huge.csv").open("wb") as file:
        file.truncate(2**30 + 1)
    assert "larger than 1 GiB" in tiletune.error("shapes", "huge.csv", status=2)


def test_the_benchmark_workload(tiletune: Tiletune) -> None:
    rows = tiletune.json("shapes", ROOT / "tests/benchmarks/h100-core.csv")
    assert len(rows) == 38
    assert {row["group"] for row in rows} == {"decode", "mid", "large"}
