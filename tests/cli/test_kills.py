"""SIGKILLs at random moments, of a tuner on the simulator or of its workers.

$TILETUNE_KILLS sets their number.
"""

import contextlib
import json
import os
import random
import signal
import time

from conftest import Tiletune
from machine import Run, processes_of, running, wait_until

KILLS = int(os.environ.get("TILETUNE_KILLS", "8"))
SIM = ("--device", "sim:sm_90")
SHAPES = [f"{m}x72x200" for m in range(1, KILLS + 1)]


def stored_trials(tiletune: Tiletune) -> set[str]:
    output = tiletune("query", *SHAPES, "--trials", *SIM, "--json", status=None).stdout
    rows = [row for row in json.loads(output or "[]") if "config" in row]
    assert [row for row in rows if "outcome" in row] == []
    return {json.dumps([row["problem"], row["config"]]) for row in rows}


def kill_a_worker(tiletune: Tiletune, run: Run, chance: random.Random) -> bool:
    workers = sorted(set(processes_of(tiletune)) - {run.pid})
    with contextlib.suppress(ProcessLookupError, IndexError):
        os.kill(chance.choice(workers), signal.SIGKILL)
        return True
    return False


def test_kills_lose_nothing_and_leave_nothing(tiletune: Tiletune) -> None:
    chance = random.Random(1)
    command = ("tune", *SHAPES, *SIM, "--jobs", 2, "--json")
    committed: set[str] = set()
    kills = 0
    while kills < KILLS:
        with running(tiletune, *command, *chance.choice([(), ("--budget", "1h")])) as run:
            while True:
                time.sleep(chance.uniform(0, 0.5))
                if chance.random() < 0.5 or kills == KILLS - 1:
                    break
                kills += kill_a_worker(tiletune, run, chance)
            committed |= stored_trials(tiletune)
        assert run.returncode in (0, -signal.SIGKILL)
        kills += 1
        wait_until(lambda: not processes_of(tiletune))
        assert committed <= stored_trials(tiletune)

    rows = json.loads(tiletune(*command).stdout)
    assert [(row["trials"], row.get("reason")) for row in rows] == [(4, None)] * len(SHAPES)
    assert committed <= stored_trials(tiletune)
