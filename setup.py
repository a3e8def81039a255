"""Builds libtiletune into the Python package. It needs only GCC 16."""

from pathlib import Path

from setuptools import Extension, setup

RUNTIME = Path("kernels/runtime")

setup(
    ext_modules=[
        Extension(
            "tiletune._libtiletune",
            sources=sorted(map(str, RUNTIME.glob("*.c"))),
            depends=sorted(map(str, RUNTIME.glob("*.h"))),
            include_dirs=["."],
            libraries=["dl"],
            py_limited_api=True,  # ctypes loads it, so one wheel serves every Python
            extra_compile_args=["-std=gnu23", "-D_GNU_SOURCE", "-fvisibility=hidden"],
        )
    ],
    options={"bdist_wheel": {"py_limited_api": "cp310"}},
)
