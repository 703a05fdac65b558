"""Builds the compiled core. Everything else about the package is in pyproject.toml."""

import compileall
import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

MARKER = "# distutils: language = c++"
JOBS = os.cpu_count() or 1


class BuildBesideSource(build_ext):
    """In a checkout, `goap/` shadows the installed package, so it needs the extensions too."""

    def run(self) -> None:
        self.parallel = self.parallel or JOBS
        if self.inplace:
            # An editable install would use a temporary folder, and so compile everything again.
            self.build_lib = "build/in-place"
        super().run()
        if not self.inplace:
            self.copy_extensions_to_source()
        # Where Python may not write bytecode itself, compiling would double each start-up.
        compileall.compile_dir("goap", quiet=1)


extensions = [
    Extension(
        ".".join(source.with_suffix("").parts),
        [source.as_posix()],
        # No -march=native: a wheel must run on other machines.
        extra_compile_args=["-O3", "-g0", "-std=c++17", "-w"],
    )
    for source in sorted(Path("goap").rglob("*.py"))
    if source.read_text(encoding="utf-8").startswith(MARKER)
]

if __name__ == "__main__":
    setup(
        cmdclass={"build_ext": BuildBesideSource},
        ext_modules=cythonize(
            extensions,
            build_dir="build",
            nthreads=JOBS,
            compiler_directives={
                "language_level": 3,
                "infer_types": True,
                "cdivision": True,
                "auto_pickle": False,
                "binding": False,
            },
        ),
    )
