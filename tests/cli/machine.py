"""A machine of make-believe GPUs, and runs in the background. See tests/tools/tiletune_fake.c."""

import contextlib
import json
import re
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from conftest import Tiletune

PATIENCE_S = 120  # only a test that fails waits this long


def wait_until(condition: Callable[[], object]) -> None:
    end = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.005)


def processes_of(tiletune: Tiletune) -> list[int]:
    """The living processes that have this test's database in their environment."""
    mark = f"TILETUNE_DB={tiletune.db}\0".encode()
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            if mark in path.read_bytes():
                found.append(int(path.parent.name))
    return found


class Run(subprocess.Popen[str]):
    """A run in a process group of its own, as a shell would start it."""

    def __init__(self, tiletune: Tiletune, *args: object) -> None:
        self.said = ""
        super().__init__(
            [tiletune.program, *map(str, args)],
            env=tiletune.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            start_new_session=True,
        )

    def hear(self, text: str) -> None:
        """Reads standard error until a line has the text."""
        assert self.stderr is not None
        for line in self.stderr:
            self.said += line
            if text in line:
                return
        raise AssertionError(f"no '{text}' in: {self.said}")

    def finish(self, status: int = 0) -> str:
        """Waits for the end, and returns standard output."""
        output, rest = self.communicate(timeout=PATIENCE_S)
        self.said += rest
        assert self.returncode == status, self.said
        return output


@contextlib.contextmanager
def running(tiletune: Tiletune, *args: object) -> Iterator[Run]:
    with Run(tiletune, *args) as run:
        try:
            yield run
        finally:
            run.kill()


class Machine(Tiletune):
    def __init__(self, tiletune: Tiletune, **settings: str) -> None:
        super().__init__(tiletune.folder, tiletune.tool("tiletune_fake").program)
        self.env["FAKE_FOLDER"] = str(self.folder)
        self.env.update({f"FAKE_{name.upper()}": value for name, value in settings.items()})

    def state(self, name: str, gpu: int = 0) -> Path:
        return self.folder / f"{name}-{gpu}"

    def verifications(self) -> list[tuple[int, ...]]:
        """For each, the GPU, the worker's process id and the bytes that it held."""
        log = self.folder / "log"
        lines = log.read_text().splitlines() if log.exists() else []
        return [tuple(map(int, line.split())) for line in lines]

    def trials(self, *problems: object) -> Any:
        return self.json("query", *problems, "--trials", status=None)


def keys_of(row: Any) -> str:
    """Its config, as key=value words."""
    words = (f"{key}={json.dumps(value)}" for key, value in row["config"].items())
    return " ".join(re.sub(r'[\[\]" ]', "", word) for word in words)
