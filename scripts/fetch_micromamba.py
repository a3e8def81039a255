"""Installs micromamba from conda-forge in the folder that is named.

It uses rattler, the conda project's installer library, because that comes from pip.
"""

import asyncio
import sys
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve


async def fetch(prefix: Path) -> None:
    cache = prefix.with_name("rattler-cache")
    records = await solve(
        ["conda-forge"],
        ["micromamba"],
        gateway=Gateway(cache_dir=cache),
        virtual_packages=VirtualPackage.detect(),
    )
    await install(records, prefix, cache_dir=cache, show_progress=False)


if __name__ == "__main__":
    asyncio.run(fetch(Path(sys.argv[1])))
