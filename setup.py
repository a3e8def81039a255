"""Builds libtiletune into the Python package. It needs only a C compiler."""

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
            extra_compile_args=["-std=gnu17", "-D_GNU_SOURCE", "-fvisibility=hidden"],
        )
    ]
)
