"""The table format, and how files are written."""

import json
from typing import Any

import jsonschema
import pytest
from conftest import ROOT, Tiletune

SCHEMA = json.loads((ROOT / "docs/table.schema.json").read_text())
CONFIG = "instr_shape=64,256,16 warps_per_cta=8,1 block=128,256,64 swizzle=128 stages=4"
RESULTS: dict[str, dict[str, Any]] = {
    "4096x4096x4096": {
        "winner": [CONFIG, 180.0, 175.0],
        "trials": [[CONFIG, 181.0]],
        "verified_m": 4097,
    },
    "16x4096x4096": {"winner": [CONFIG, 12.0, 15.0], "timing": "separated"},
    "512x64x64": {"winner": [CONFIG, 3.0], "dtype": "f16,bf16", "ldc": "72"},
    "8x8x8": {"trials": [[CONFIG, "fault", "illegal address"]]},
}


@pytest.fixture
def tuned(tiletune: Tiletune) -> Tiletune:
    for shape, update in RESULTS.items():
        tiletune.seed(shape, **update)
    return tiletune


def test_the_table_follows_its_schema(tuned: Tiletune) -> None:
    table = json.loads(tuned("export").stdout)
    jsonschema.validate(table, SCHEMA)
    assert table["device"]["name"] == "NVIDIA H100 80GB HBM3"
    assert [entry["problem"]["m"] for entry in table["entries"]] == [16, 512, 4096]
    first = table["entries"][0]
    assert first["config"]["block"] == [128, 256, 64]
    assert (first["time_us"], first["spread"], first["vendor_us"]) == (12.0, 0.01, 15.0)
    assert (first["timing"], first["date"]) == ("separated", "1970-01-01T00:00:01Z")
    assert first["versions"]["vendor_library"] == "cuBLASLt 13.0.2"

    del first["config"]
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(table, SCHEMA)


def test_the_schema_describes_every_member(tuned: Tiletune) -> None:
    tuned.seed("4096x4096x4096", **RESULTS["4096x4096x4096"], batch_invariant="true")
    table = json.loads(tuned("export").stdout)
    entry = table["entries"][-1]
    parts = {name: entry[name] for name in ("problem", "config", "versions")}
    for name, value in {"device": table["device"], "entry": entry, **parts}.items():
        assert value.keys() == SCHEMA["$defs"][name]["properties"].keys(), name


def test_the_order_of_tuning_does_not_show(tuned: Tiletune) -> None:
    other = Tiletune(tuned.folder / "other")
    other.folder.mkdir()
    for shape, update in reversed(RESULTS.items()):
        other.seed(shape, **update)
    assert other("export", env={"TZ": "Asia/Tokyo"}).stdout == tuned("export").stdout


def test_named_problems_must_all_have_winners(tuned: Tiletune) -> None:
    assert len(json.loads(tuned("export", "4096x4096x4096").stdout)["entries"]) == 1
    message = tuned.error("export", "4096x4096x4096", "1x1x1", "8x8x8", "-o", "t.json", status=1)
    assert "1x1x1 bf16 nt is not tuned" in message
    assert "1 more" in message
    assert not (tuned.folder / "t.json").exists()


def test_a_file_is_replaced_and_never_rewritten(tuned: Tiletune) -> None:
    target, link = tuned.folder / "table.json", tuned.folder / "link.json"
    target.write_text("old")
    link.symlink_to(target)
    with target.open() as reader:
        assert tuned("export", "-o", link).stdout == ""
        assert reader.read() == "old"
    assert link.is_symlink()
    assert target.read_text() == tuned("export", "--format", "table", "-o", "-").stdout


def test_a_pipe_is_written_in_place(tuned: Tiletune) -> None:
    assert tuned("export", "-o", "/proc/self/fd/1").stdout == tuned("export").stdout


@pytest.mark.parametrize(
    ("path", "cause"),
    [("missing/table.json", "No such file or directory"), ("db", "Is a directory")],
)
def test_an_unwritable_path(tuned: Tiletune, path: str, cause: str) -> None:
    assert tuned.error("export", "-o", path, status=3) == f"tiletune: cannot write {path}: {cause}"


def test_a_descriptor_is_written_where_it_stands(tuned: Tiletune) -> None:
    log = tuned.folder / "log"
    log.write_text("before\n")
    with log.open("a") as appending:
        tuned("export", "-o", "/dev/stdout", stdout=appending)
    assert log.read_text() == "before\n" + tuned("export").stdout


@pytest.mark.parametrize("mode", [0o600, 0o666])
def test_a_file_keeps_its_mode(tuned: Tiletune, mode: int) -> None:
    target = tuned.folder / "table.json"
    target.write_text("old")
    target.chmod(mode)
    tuned("export", "-o", target)
    assert target.stat().st_mode & 0o777 == mode


def test_a_dangling_link_is_followed_and_a_loop_refused(tuned: Tiletune) -> None:
    folder = tuned.folder / "links"
    folder.mkdir()
    (folder / "link").symlink_to("new.json")
    tuned("export", "-o", "links/link")
    assert (folder / "new.json").read_text() == tuned("export").stdout
    (folder / "loop").symlink_to("loop")
    assert "symbolic links" in tuned.error("export", "-o", "links/loop", status=3)
