"""What the Python package's loaders do before they need Triton, PyTorch or JAX."""

import importlib.util
from pathlib import Path
from typing import Any

import pytest
from conftest import ROOT, Tiletune

CONFIG = "block=64,64,64 warps_per_cta=4,1 stages=3 cluster=1,1 split_k=1 group_m=4"


@pytest.fixture(scope="module")
def tables() -> Any:
    spec = importlib.util.spec_from_file_location("tables", ROOT / "src/python/tiletune/tables.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def export(tiletune: Tiletune, name: str) -> Path:
    for dtype in ("f16", "bf16"):
        tiletune.seed("64x64x64", dtype=dtype, winner=[CONFIG, 1.0])
    tiletune("export", "--format", name, "-o", name)
    return tiletune.folder / name


def test_a_lookup_never_guesses(tiletune: Tiletune, tables: Any) -> None:
    table = tables.Table(export(tiletune, "triton"))
    assert table.configs(65, 64, 64) == table.configs(64, 64, 64, layout="nn") == []
    with pytest.raises(ValueError, match="several problems of 64x64x64; give dtype"):
        table.configs(64, 64, 64)


class TorchType:
    def __str__(self) -> str:
        return "torch.float32"


def test_types_by_the_names_of_other_libraries(
    tiletune: Tiletune, tables: Any, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setitem(tables._CONSTRUCTORS, "triton", dict)
    types = ["f16", "bf16", "tf32", "e4m3,e5m2"]
    for stages, dtype in enumerate(types, 2):
        tiletune.seed("64x64x64", dtype=dtype, winner=[f"{CONFIG} stages={stages}", 1.0])
    tiletune("export", "--format", "triton", "-o", "table")
    table = tables.Table(tiletune.folder / "table")

    jax_type = type("float16", (), {})
    others = [jax_type, "bfloat16", TorchType(), "float8_e4m3fn,fp8e5"]
    for names in types, others:
        found = [table.configs(64, 64, 64, dtype=name)[0]["num_stages"] for name in names]
        assert found == [2, 3, 4, 5]
    assert table.configs(64, 64, 64, dtype="int8") == []
    with pytest.raises(ValueError, match="no table has the type bflaot16"):
        table.configs(64, 64, 64, dtype="bflaot16")


def test_other_files_are_refused(tiletune: Tiletune, tables: Any) -> None:
    with pytest.raises(ValueError, match="--format inductor"):
        tables.load_inductor(export(tiletune, "triton"))
    for name in ("inductor", "table"):
        with pytest.raises(ValueError, match="--format triton"):
            tables.Table(export(tiletune, name))
    path = tiletune.folder / "bundle"
    path.write_bytes(b"tiletune bundle\0\xff")
    for load in tables.Table, tables.load_inductor:
        with pytest.raises(ValueError, match="bundle is not from"):
            load(path)
    path = export(tiletune, "triton")
    path.write_text(path.read_text().replace('"schema_version": 1', '"schema_version": 2'))
    with pytest.raises(ValueError, match="newer tiletune"):
        tables.Table(path)
