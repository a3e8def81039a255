"""The calls that tiletune's kernels served, and those that went to PyTorch."""

import csv
import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple


class Product(NamedTuple):
    """A problem, in the words of tiletune's workload files."""

    m: int
    n: int
    k: int
    dtype: str
    layout: str
    ldb: int
    epilogue: str
    batch_invariant: bool

    def __str__(self) -> str:
        epilogue = "" if self.epilogue == "none" else f" {self.epilogue}"
        return f"{self.m}x{self.n}x{self.k} {self.dtype} {self.layout}{epilogue}"


@dataclass
class Usage:
    """A miss has a reason, and a product unless no kernel could ever serve it."""

    hits: Counter[Product] = field(default_factory=Counter)
    misses: Counter[tuple[Product | None, str]] = field(default_factory=Counter)

    def __str__(self) -> str:
        lines = [f"tiletune: {self.hits.total()} hits, {self.misses.total()} misses"]
        for (product, why), count in self.misses.most_common():
            lines.append(f"{count:8}  {product}: {why}" if product else f"{count:8}  {why}")
        return "\n".join(lines)

    def clear(self) -> None:
        self.hits.clear()
        self.misses.clear()

    def write_misses(self, path: str | os.PathLike[str]) -> None:
        """Writes a workload file for `tiletune tune`."""
        with Path(path).open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow([*Product._fields, "weight"])
            writer.writerows([*what, count] for (what, _), count in self.misses.items() if what)
