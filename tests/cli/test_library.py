"""Bundles, libtiletune and its Python binding, on a double of the CUDA driver."""

import ctypes
import importlib
import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import pytest
from conftest import LIBRARY, ROOT, Tiletune
from machine import Machine
from test_nearest import NARROW, WIDE

CC = os.environ.get("CC", "cc")
SOURCES = ROOT / "tests/library"
ADDRESSES = {"a": 1 << 20, "b": 2 << 20, "c": 3 << 20}


def run(*command: object, **options: Any) -> str:
    result = subprocess.run(
        list(map(str, command)), capture_output=True, encoding="utf-8", check=False, **options
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def double(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("driver") / "libcuda.so.1"
    flags = ("-shared", "-fPIC", f"-Wl,-Bsymbolic,-soname,{path.name}", f"-I{ROOT}")
    run(CC, *flags, *SOURCES.glob("cuda_*.c"), "-o", path)
    return path


@pytest.fixture(scope="module")
def library(tmp_path_factory: pytest.TempPathFactory) -> Any:
    """tiletune.library, as pip installs it from a copy of the checkout."""
    source, site = tmp_path_factory.mktemp("checkout"), tmp_path_factory.mktemp("site")
    for name in ("pyproject.toml", "setup.py", "README.md"):
        shutil.copy(ROOT / name, source)
    for name in ("kernels/runtime", "src/python"):
        shutil.copytree(ROOT / name, source / name)
    run(sys.executable, "-m", "pip", "install", "--no-build-isolation", "--target", site, source)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        return importlib.import_module("tiletune.library")


class Gpu:
    """The double, in this process."""

    def __init__(self, double: Path, log: Path) -> None:
        self.driver, self.log = ctypes.CDLL(str(double)), log
        self.choose(0)

    def choose(self, device: int | None) -> None:
        context = ctypes.c_void_p()
        if device is not None:
            self.driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), device)
        self.driver.cuCtxSetCurrent(context)

    def calls(self, name: str) -> list[Any]:
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        return [call for call in map(json.loads, lines) if call["call"] == name]


@pytest.fixture
def gpu(double: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Gpu:
    monkeypatch.setenv("DOUBLE_LOG", str(tmp_path / "calls"))
    return Gpu(double, tmp_path / "calls")


@pytest.fixture
def tuned(tiletune: Tiletune) -> Tiletune:
    tiletune.seed("512x4096x4096", winner=[NARROW, 28.0], binary="narrow", verified_m=4097)
    tiletune.seed("1024x4096x4096", winner=[WIDE, 52.0], binary="wide", verified_m=2049)
    return tiletune


def export(tiletune: Tiletune, *args: object) -> Path:
    tiletune("export", "--format", "bundle", "-o", "kernels.bundle", *args)
    return tiletune.folder / "kernels.bundle"


@pytest.fixture
def launch(library: Any, gpu: Gpu) -> Any:
    """Launches Mx4096x4096, and returns the double's record of it, or None if it is not covered."""

    def launch(bundle: Any, m: int, operands: Any = (), **fields: int) -> Any:
        problem = library.Problem(**{"m": m, "n": 4096, "k": 4096, **fields})
        before = len(gpu.calls("launch"))
        covered = bundle.launch(problem, library.Operands(**ADDRESSES | dict(operands)), 7)
        launches = gpu.calls("launch")[before:]
        assert covered == bool(launches)
        return launches[-1] if covered else None

    return launch


@pytest.mark.parametrize("linking", ["shared", "static"])
def test_a_c_program_with_threads(tuned: Tiletune, gpu: Gpu, double: Path, linking: str) -> None:
    prefix = shutil.copytree(LIBRARY, tuned.folder / "prefix", symlinks=True)
    if linking == "static":
        for file in prefix.glob("lib/*.so*"):
            file.unlink()
    env = os.environ | {
        "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
        "LD_LIBRARY_PATH": f"{prefix}/lib:{double.parent}",
    }
    flags = run("pkg-config", "--cflags", "--libs", f"--{linking}", "tiletune", env=env).split()
    source = shutil.copy(SOURCES / "application.c", tuned.folder)
    run(CC, "-std=c99", "-pedantic-errors", "-pthread", source, *flags, double, cwd=tuned.folder)
    run(tuned.folder / "a.out", export(tuned), env=env)
    launches = Counter((call["stream"], call["m"], call["c"]) for call in gpu.calls("launch"))
    assert launches == {(stream, m, 16 * m): 1 for stream in range(8) for m in range(1, 201)}
    assert len(gpu.calls("load")) == len(gpu.calls("unload"))


def test_the_shared_library_shows_its_header_and_needs_only_libc(library: Any) -> None:
    header = (LIBRARY / "include/tiletune.h").read_text()
    for file in (LIBRARY / "lib/libtiletune.so", library._library._name):
        shown = set(re.findall(r" T (\w+)", run("nm", "-D", file))) - {"_init", "_fini"}
        assert shown == set(re.findall(r"(tiletune_\w+)\((?!\))", header))
    needed = re.findall(r"NEEDED.*\[(.*)\.so", run("readelf", "-d", LIBRARY / "lib/libtiletune.so"))
    assert [name for name in needed if not name.startswith("ld-")] in (["libc"], ["libdl", "libc"])


def test_the_binding_agrees_with_the_header(library: Any, tiletune: Tiletune) -> None:
    facts = []
    for kind in (library.Status, library.Type, library.Layout, library.Epilogue, library.Flag):
        facts += [f"TILETUNE_{member.name} == {member.value}" for member in kind]
    for kind in (library.Problem, library.Operands, library.Kernel):
        struct = f"tiletune_{kind.__name__.lower()}"
        facts.append(f"sizeof({struct}) == {ctypes.sizeof(kind)}")
        for name, _ in kind._fields_:
            facts.append(f"offsetof({struct}, {name}) == {getattr(kind, name).offset}")
    source = "#include <tiletune.h>\n" + "".join(f'static_assert({f}, "");\n' for f in facts)
    run(CC, "-fsyntax-only", f"-I{LIBRARY}/include", "-xc++", "-", input=source)
    version = re.search(r"Version: (.*)", (LIBRARY / "lib/pkgconfig/tiletune.pc").read_text())
    assert version
    assert version[1] in tiletune("--version").stdout.split()


def test_each_m_gets_the_verified_binary_that_query_names(
    tuned: Tiletune, library: Any, launch: Any
) -> None:
    bundle = library.Bundle(export(tuned))
    for m in (511, 512, 1000, 1024, 1536, 2048):
        (row,) = tuned.json("query", f"{m}x4096x4096", "--nearest")
        tuned_m = row.get("origin", row)["problem"]["m"]
        assert bundle.find(library.Problem(m, 4096, 4096)).tuned_m == tuned_m
        call = launch(bundle, m)
        assert call["binary"] == {512: "narrow", 1024: "wide"}[tuned_m]
        assert (call["m"], call["stream"], call["a"]) == (m, 7, ADDRESSES["a"])
    assert [launch(bundle, m)["binary"] for m in (1, 2050, 4097)] == ["narrow"] * 3
    assert [launch(bundle, m) for m in (0, 4098, 1 << 40)] == [None] * 3
    assert bundle.table() == json.loads(tuned("export").stdout)


def test_from_tuning_to_launching(tiletune: Tiletune, library: Any, gpu: Gpu) -> None:
    (row,) = Machine(tiletune, vendors="0").json("tune", "16x512x512", "--max-candidates", 2)
    path = export(tiletune)
    bundle, first = library.Bundle(path), path.read_bytes()
    covered = [m for m in range(2000) if bundle.find(library.Problem(m, 512, 512))]
    assert covered == list(range(1, row["verified_m"] + 1))
    assert export(tiletune).read_bytes() == first


@pytest.mark.parametrize(
    "fields",
    [
        {"n": 4095},
        {"lda": 4160},
        {"ldb": 4160},
        {"ldc": 4160},
        {"batch": 2},
        {"a_type": 1},
        {"c_type": 4},
        {"layout": 1},
        {"epilogue": 64},
        {"batch_invariant": 1},
    ],
)
def test_other_problems_are_not_covered(
    tuned: Tiletune, library: Any, launch: Any, fields: Any
) -> None:
    assert launch(library.Bundle(export(tuned)), 512, **fields) is None
    assert "no kernel" in library.reason()


def test_where_the_vendor_is_faster(tiletune: Tiletune, library: Any, launch: Any) -> None:
    tiletune.seed("512x4096x4096", winner=[NARROW, 28.0, 27.0], binary="lost", verified_m=513)
    tiletune.seed("1024x4096x4096", winner=[WIDE, 52.0, 55.0], binary="won", verified_m=2049)
    bundle = library.Bundle(export(tiletune))
    covered = [m for m in (500, 512, 1020, 1024, 1025) if launch(bundle, m)]
    assert covered == [1020, 1024]  # 1025 rows would take a second wave
    assert library.reason() == "the vendor's library is faster"
    assert launch(library.Bundle(export(tiletune), even_if_slower=True), 512)["binary"] == "lost"


def test_batch_invariant_kernels_stand_alone(tiletune: Tiletune, library: Any, launch: Any) -> None:
    tiletune.seed("16x4096x4096", winner=[WIDE, 10.0], binary="free", verified_m=4097)
    invariant = {"batch_invariant": "true", "binary": "invariant", "verified_m": 1025}
    tiletune.seed("512x4096x4096", winner=[NARROW, 28.0, 5.0], **invariant)
    bundle = library.Bundle(export(tiletune))
    for m in (16, 512, 1025):
        assert launch(bundle, m, batch_invariant=True)["binary"] == "invariant"
    assert launch(bundle, 1026, batch_invariant=True) is None


def test_the_separated_winner_comes_first(tuned: Tiletune, library: Any, launch: Any) -> None:
    tuned.seed("512x4096x4096", timing="separated", winner=[NARROW, 30.0], binary="apart")
    assert launch(library.Bundle(export(tuned)), 512)["binary"] == "apart"
    assert launch(library.Bundle(export(tuned, "--timing", "chained")), 512)["binary"] == "narrow"


def test_addresses_are_checked(tiletune: Tiletune, library: Any, launch: Any) -> None:
    tiletune.seed("512x4096x4096", epilogue="bias", winner=[NARROW, 28.0], binary="biased")
    bundle, bias = library.Bundle(export(tiletune)), library.Epilogue.BIAS
    assert launch(bundle, 512, {"bias": 64, "row_scale": 1}, epilogue=bias)["bias"] == 64
    for name in ("a", "b", "c", "bias"):
        assert launch(bundle, 512, {"bias": 64, name: 72}, epilogue=bias) is None
        assert "multiple of 16" in library.reason()
        with pytest.raises(library.Error, match="is NULL"):
            launch(bundle, 512, {"bias": 64, name: 0}, epilogue=bias)
    with pytest.raises(library.Error, match="type or layout is unknown"):
        launch(bundle, 512, a_type=99)


def test_a_workspace(tiletune: Tiletune, library: Any, launch: Any, gpu: Gpu) -> None:
    tiletune.seed("512x4096x4096", lda="4097", winner=[NARROW, 40.0], binary="x", verified_m=513)
    bundle = library.Bundle(export(tiletune))
    needed = bundle.find(library.Problem(100, 4096, 4096, lda=4097)).workspace_bytes
    assert needed == 100 * 4096 * 2
    with pytest.raises(library.Error, match="workspace is smaller"):
        launch(bundle, 100, {"workspace": 256, "workspace_bytes": needed - 1}, lda=4097)
    assert launch(bundle, 100, {"workspace": 256, "workspace_bytes": needed}, lda=4097)["a"] == 256
    kernels = [call["kernel"] for call in gpu.calls("launch")]
    assert kernels == ["tiletune_repack", "tiletune_product"]


def test_clusters_fill_the_present_gpu(tiletune: Tiletune, library: Any, launch: Any) -> None:
    paired = WIDE.replace("cluster=1,1", "cluster=2,1")
    tiletune.seed("4096x4096x4096", winner=[paired, 200.0], binary="paired")
    assert launch(library.Bundle(export(tiletune)), 4096)["ctas"] == 120


def test_the_device_is_checked(
    tuned: Tiletune, library: Any, launch: Any, gpu: Gpu, monkeypatch: pytest.MonkeyPatch
) -> None:
    path = export(tuned)
    bundle = library.Bundle(path)
    gpu.choose(1)
    with pytest.raises(library.Error, match="opened on another GPU"):
        launch(bundle, 512)
    monkeypatch.setenv("DOUBLE_MULTIPROCESSORS", "114")
    with pytest.raises(library.Error, match=r"tuned for 132 multiprocessors .* not for 114"):
        library.Bundle(path)
    assert launch(library.Bundle(path, any_model=True), 4096)["ctas"] == 114
    monkeypatch.setenv("DOUBLE_MAJOR", "8")
    with pytest.raises(library.Error, match="for sm_90, not for sm_80"):
        library.Bundle(path, any_model=True)
    gpu.choose(None)
    with pytest.raises(library.Error, match="no current GPU"):
        library.Bundle(path)


def test_failures_of_the_driver(
    tuned: Tiletune, library: Any, launch: Any, gpu: Gpu, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("DOUBLE_FAIL", "cuModuleGetFunction")
    with pytest.raises(library.Error, match="loading a kernel: invalid argument"):
        library.Bundle(export(tuned))
    assert len(gpu.calls("load")) == len(gpu.calls("unload")) == 1
    monkeypatch.setenv("DOUBLE_FAIL", "cuLaunchKernelEx")
    with pytest.raises(library.Error, match="launching a kernel: invalid argument"):
        launch(library.Bundle(export(tuned)), 512)


def test_bad_files_reach_no_driver(tuned: Tiletune, library: Any, gpu: Gpu) -> None:
    path = export(tuned)
    sound = path.read_bytes()
    for content, why in (
        (sound.replace(b"narrow", b"marrow"), "is damaged"),
        (sound[:-8], "is damaged"),
        (b"", "not a bundle"),
        (tuned("export").stdout.encode(), "not a bundle"),
    ):
        path.write_bytes(content)
        with pytest.raises(library.Error, match=f"kernels.bundle: it .*{why}"):
            library.Bundle(path)
    for other, why in ((tuned.folder, "Is a directory"), (tuned.folder / "none", "No such file")):
        with pytest.raises(library.Error, match=why):
            library.Bundle(other)
    assert not gpu.calls("load")


def test_only_verified_binaries_with_known_recipes(
    tuned: Tiletune, library: Any, launch: Any
) -> None:
    command = ("export", "--format", "bundle", "-o", "kernels.bundle")
    tuned.seed("16x4096x4096", run=2, generator="0" * 12, winner=[NARROW, 9.0], binary="old")
    assert "left out 16x4096x4096 bf16 nt, chained: another version" in tuned(*command).stderr
    assert launch(library.Bundle(tuned.folder / "kernels.bundle"), 16)["binary"] != "old"
    assert "another version" in tuned.error(*command, "16x4096x4096", status=1)
    tuned.seed("8x64x64", run=3, simulated=True, winner=[NARROW, 1.0], binary="simulated")
    assert "verified on a GPU" in tuned.error(*command, "--device", "sim:sm_90", status=1)
    tuned.seed("8x64x64", run=4, winner=[NARROW, 1.0])
    assert "8x64x64 bf16 nt, chained: no such binary" in tuned.error(*command, status=1)


def test_a_bundle_is_not_for_the_terminal(tuned: Tiletune) -> None:
    ends = os.openpty()
    assert "give -o FILE" in tuned.error("export", "--format", "bundle", stdout=ends[1], status=2)
    for end in ends:
        os.close(end)


def test_importing_the_package_is_enough(library: Any) -> None:
    program = "import tiletune; tiletune.tables.Table, tiletune.library.Bundle"
    run(sys.executable, "-c", program, cwd=Path(library.__file__).parents[1])


def test_misses_are_a_workload(library: Any, tiletune: Tiletune) -> None:
    tally = importlib.import_module(f"{library.__package__}.tally")
    usage, product = tally.Usage(), tally.Product(3, 64, 32, "f16", "nt", 40, "bias", True)
    usage.misses.update({(product, "no kernel"): 5, (None, "gradients"): 1})
    assert str(usage).splitlines()[:2] == [
        "tiletune: 0 hits, 6 misses",
        "       5  3x64x32 f16 nt bias: no kernel",
    ]
    usage.write_misses(tiletune.folder / "misses.csv")
    (row,) = tiletune.json("shapes", "misses.csv")
    assert row["problem"].items() >= product._asdict().items()
    assert row["weight"] == 5
