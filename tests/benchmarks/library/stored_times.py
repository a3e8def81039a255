"""Compares the stored times of a workload with those of a C program that uses the library.

python3 stored_times.py PREFIX WORKLOAD, where tiletune is installed under PREFIX
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

BUILD = (
    'cc -O2 replay.c -o replay $(pkg-config --cflags --libs tiletune) -I"$CUDA_HOME/include" '
    '-L"$CUDA_HOME/lib64" -lcudart_static -ldl -lrt -lm -pthread'
)


def is_heavy(row):
    """Whether its final ran on settled clocks; see model_draws_full_power(). For an H100."""
    m, n, k = (row["problem"][size] for size in "mnk")
    return 2 * m * n * k / 1070e6 > max((m * k + n * k + m * n) / 3352e3, 2)


def replay(prefix, workload, rows, folder):
    env = {"CUDA_HOME": "/usr/local/cuda", **os.environ}
    env["PKG_CONFIG_PATH"] = f"{prefix}/lib/pkgconfig"
    env["LD_LIBRARY_PATH"] = f"{prefix}/lib:{env.get('LD_LIBRARY_PATH', '')}"
    export = [prefix / "bin/tiletune", "export", workload, "--format", "bundle"]
    subprocess.run([*export, "-o", folder / "bundle"], check=True)
    shutil.copy(Path(__file__).with_name("replay.c"), folder)
    subprocess.run(BUILD, shell=True, cwd=folder, env=env, check=True)
    lines, settle_s = "", 3
    for row in rows:
        lines += "{m} {n} {k} ".format(**row["problem"]) + f"{settle_s * is_heavy(row)}\n"
        settle_s = 0.06 if is_heavy(row) else settle_s
    command = [folder / "replay", folder / "bundle"]
    return subprocess.check_output(command, input=lines, env=env, text=True).splitlines()


def main(prefix, workload):
    prefix = Path(prefix).resolve()
    rows = json.loads(
        subprocess.check_output([prefix / "bin/tiletune", "tune", workload, "--json"])
    )
    rows.sort(key=lambda row: (is_heavy(row), -row["time_us"]))
    with tempfile.TemporaryDirectory() as folder:
        *lines, lookup_ns = replay(prefix, workload, rows, Path(folder))
    groups, host = {"all": []}, []
    for row, line in zip(rows, lines, strict=True):
        device_us, host_us = map(float, line.split())
        host.append(host_us)
        for group in ("all", row.get("group", "none")):
            groups.setdefault(group, []).append(device_us / row["time_us"])
        shape = "{m}x{n}x{k}".format(**row["problem"])
        print(f"{shape}: stored {row['time_us']:.2f} us, {device_us:.2f} us, host {host_us:.2f} us")
    for group, ratios in groups.items():
        mean = statistics.geometric_mean(ratios)
        print(f"{group}: {mean:.3f} of the stored times ({min(ratios):.3f} to {max(ratios):.3f})")
    print(f"A launch: {statistics.median(host):.2f} us on the host, at most {max(host):.2f}")
    print(f"A lookup: {lookup_ns} ns")


if __name__ == "__main__":
    main(*sys.argv[1:])
