"""A machine whose ROCm is the double in tests/tools/hip_double."""

import re
from pathlib import Path

from conftest import TOOLS, Tiletune

SONAMES = {
    6: ["libamdhip64.so.6", "libhipblaslt.so.0", "librocblas.so.4"],
    7: ["libamdhip64.so.7", "libhipblaslt.so.1", "librocblas.so.5"],
}
MI300X, RADEON, IN_PROCESSOR = "gfx942:sramecc+:xnack-", "gfx1100", "gfx1036"


class Rocm(Tiletune):
    def __init__(self, folder: Path, tool: str = "tiletune_hip", release: int = 7) -> None:
        super().__init__(folder, TOOLS / tool)
        self.libraries = folder / "rocm/lib"
        self.libraries.mkdir(parents=True)
        for name in SONAMES[release]:
            (self.libraries / name).symlink_to(TOOLS / "libhip_double.so")
        self.env |= {
            "ROCM_PATH": str(folder / "rocm"),
            "CUDA_VISIBLE_DEVICES": "",
            "DOUBLE_FOLDER": str(folder),
            "DOUBLE_VERSION": {6: "60342134", 7: "70125424"}[release],
        }
        self.env.pop("HIP_VISIBLE_DEVICES", None)

    def log(self) -> list[list[str]]:
        """The words of each line, without the process. No rule of the double was broken."""
        text = (self.folder / "log").read_text()
        assert not re.findall(r"VIOLATION.*|faults.*", text)
        return [line.split()[1:] for line in text.splitlines()]

    def calls(self) -> list[str]:
        return [words[0] for words in self.log() if words[0].startswith(("hip", "rocblas"))]
