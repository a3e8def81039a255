"""Help, versions, and what all commands do with bad usage."""

import os
import re
from pathlib import Path

import pytest
from conftest import Tiletune


def test_every_command_has_help_with_an_example(tiletune: Tiletune) -> None:
    section = tiletune("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    commands = [line.split()[0] for line in section.splitlines()]
    assert {"query", "export", "shapes"} <= set(commands)
    for command in commands:
        text = tiletune(command, "--help").stdout
        assert text.startswith(f"Usage: tiletune {command} ")
        assert f"  tiletune {command}" in text
        assert tiletune("help", command).stdout == text


def test_version(tiletune: Tiletune) -> None:
    pattern = r"tiletune \d+\.\d+\.\d+ \(generator [0-9a-f]{12}, LLVM 22\.\S+\)\n"
    assert re.fullmatch(pattern, tiletune("--version").stdout)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ([], "no command"),
        (["frobnicate"], "'frobnicate' is not a command"),
        (["shapes"], "shapes needs problems"),
        (["shapes", "--frobnicate"], "'--frobnicate'; see 'tiletune shapes --help'"),
        (["shapes", "--dtype"], "'--dtype' requires an argument"),
        (["tune", "1x1x1", "stages=4"], "'--set stages=4'"),
        (["shapes", "1x1x1", "stages=4"], "unexpected argument 'stages=4'"),
        (["shapes", "1x1\nx1"], "n is '1 '"),
        (["query", "--timing", "cold"], "chained, separated, hot"),
        (["query", "--top", "0"], "--top is '0'"),
        (["query", "--top", "2", "--trials"], "either --top or --trials"),
        (["query", "--db", ""], "--db is empty"),
        (["export", "table.json"], "to write to it, give -o"),
        (["db", "merge", __file__], "is a file; name the database's folder"),
        (["export", "--format", "xml"], "unknown format 'xml'; the formats are: table"),
    ],
)
def test_bad_usage(tiletune: Tiletune, args: list[str], cause: str) -> None:
    assert cause in tiletune.error(*args, status=2)


@pytest.mark.parametrize("args", [["shapes", "1x1x1"], ["shapes", "--help"]])
def test_lost_output_is_an_error(tiletune: Tiletune, args: list[str]) -> None:
    with Path("/dev/full").open("w") as full:
        assert "standard output is incomplete" in tiletune.error(*args, status=3, stdout=full)


@pytest.mark.parametrize(
    "line", ["report", "export --format bundle", "emit 64x64x64 --target sm_80 --as binary"]
)
def test_only_text_goes_to_a_terminal(tiletune: Tiletune, line: str) -> None:
    tiletune.seed("64x64x64", winner=["block=64,64,64", 1.0])
    screen, terminal = os.openpty()
    with os.fdopen(screen), os.fdopen(terminal, "w") as out:
        assert "not for the terminal" in tiletune.error(*line.split(), status=2, stdout=out)
