"""Runs the program under test, and the tools that tests need, in a folder of the test's own."""

import json
import os
import signal
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pytest

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = Path(os.environ.get("TILETUNE", ROOT / "build/tiletune")).resolve()
TOOLS = Path(os.environ.get("TILETUNE_TOOLS", ROOT / "build/tests/tools")).resolve()
LIBRARY = Path(os.environ.get("TILETUNE_LIBRARY", ROOT / "build/library")).resolve()

# A shell's background job ignores SIGINT, and the programs that it starts would do so too.
signal.signal(signal.SIGINT, signal.default_int_handler)


class Tiletune:
    """A program that runs in `folder`, with the database `db` and none of the user's."""

    def __init__(self, folder: Path, program: Path = PROGRAM) -> None:
        self.folder = folder
        self.program = program
        self.db = folder / "db"
        self.env = {**os.environ, "TILETUNE_DB": str(self.db), "XDG_DATA_HOME": str(folder)}

    def __call__(
        self,
        *args: object,
        status: int | None = 0,
        env: Mapping[str, str] | None = None,
        **options: Any,
    ) -> subprocess.CompletedProcess[str]:
        """Runs it and checks for `status`, unless None. `options` go to subprocess.run()."""
        result: subprocess.CompletedProcess[str] = subprocess.run(
            [self.program, *map(str, args)],
            cwd=self.folder,
            env={**self.env, **(env or {})},
            encoding="utf-8",
            check=False,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 600, **options},
        )
        assert status in (None, result.returncode), result.stderr
        return result

    def json(self, *args: object, **options: Any) -> Any:
        """The rows that a command prints with --json."""
        return json.loads(self(*args, "--json", **options).stdout)

    def error(self, *args: object, status: int, **options: Any) -> str:
        """The message of a command that fails. It must be all of standard error, on one line."""
        (line,) = self(*args, status=status, **options).stderr.splitlines()
        assert line.startswith("tiletune: ")
        return line

    def tool(self, name: str) -> "Tiletune":
        """A program from tests/tools, with the same folder and database."""
        return Tiletune(self.folder, TOOLS / name)

    def seed(self, shape: str, **update: Any) -> None:
        """Stores made-up results; tests/tools/seed_db.c lists the keywords."""
        self.tool("seed_db")(self.db, json.dumps({"shape": shape, **update}))


@pytest.fixture
def tiletune(tmp_path: Path) -> Tiletune:
    return Tiletune(tmp_path)
