"""Compile the program into the wheel, and tag the wheel for the C library that it needs."""

import os
import platform
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile
from elftools.elf.gnuversions import GNUVerNeedSection
from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import platform_tags

#: The oldest glibc that .ci/install-test runs the program on. No tag names an older one.
OLDEST_GLIBC = (2, 12)


class ProgramHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.folder = tempfile.TemporaryDirectory()
        program = Path(self.folder.name, "jaigent")
        compile_program(self.root, program)
        build_data["shared_scripts"][str(program)] = "jaigent"
        build_data["pure_python"] = False
        # The program loads whichever Python it finds, so it is tied to no version or ABI.
        build_data["tag"] = f"py3-none-{platform_tag(program)}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.folder.cleanup()


def compile_program(root: str, program: Path) -> None:
    instead = "or install a wheel that is already built"
    if not shutil.which("go"):
        sys.exit(f"jaigent: building needs Go, which is not on PATH; install it from https://go.dev/dl, {instead}")
    environ = os.environ | {"CGO_ENABLED": "1"}
    # Outside the module, so that a Go that is too old still answers.
    compiler = shlex.split(subprocess.check_output(["go", "env", "CC"], cwd=program.parent, env=environ, text=True))[0]
    if not shutil.which(compiler):
        sys.exit(f"jaigent: building needs a C compiler, and {compiler} was not found; install it, set CC, {instead}")
    command = ["go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w -buildid=", "-o", str(program)]
    if subprocess.call([*command, "./cli/jaigent"], cwd=root, env=environ) != 0:
        sys.exit(f"jaigent: go build failed; mend what it reports above, {instead}")


def platform_tag(program: Path) -> str:
    if sys.platform != "linux":
        return next(platform_tags())
    needed = needed_versions(program)
    if not needed or not all(name.startswith("GLIBC_2.") for name in needed):
        return f"linux_{platform.machine()}"  # it promises nothing about another machine
    major, minor = max(OLDEST_GLIBC, *((2, int(name.split(".")[1])) for name in needed))
    return f"manylinux_{major}_{minor}_{platform.machine()}"


def needed_versions(program: Path) -> list[str]:
    """Return the versions of the symbols that the program takes from libraries, such as GLIBC_2.3.2."""
    with program.open("rb") as file:
        section = ELFFile(file).get_section_by_name(".gnu.version_r")
        if not isinstance(section, GNUVerNeedSection):
            return []
        return [version.name for _, versions in section.iter_versions() for version in versions]
