"""What `tiletune shapes` makes of a workload, in a form that tests can spell out."""

import re
from dataclasses import dataclass

from conftest import ROOT, Tiletune

WORKLOADS = ROOT / "tests/workloads"


@dataclass
class Reading:
    rows: list[str]  # of the table, with single spaces: "qkv 4x288x256 f16 nt 6"
    left_out: dict[str, int]  # calls, by obstacle
    notes: list[str]


def read(tiletune: Tiletune, *args: object, text: str | None = None, status: int = 0) -> Reading:
    """`text` is given as one more file."""
    result = tiletune("shapes", *args, *([] if text is None else ["-"]), input=text, status=status)
    reading = Reading([" ".join(row.split()) for row in result.stdout.splitlines()[1:]], {}, [])
    for line in result.stderr.splitlines():
        if match := re.search(r": left out (\d+) calls?: (.*)", line):
            reading.left_out[match[2]] = int(match[1])
        else:
            reading.notes.append(line.split(": ", 2)[-1])
    return reading
