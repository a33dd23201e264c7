"""Finds the nnemu program and its shared libraries."""

from __future__ import annotations

import importlib.metadata
import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlparse

from .errors import Error


def _program_candidates() -> Iterator[Path]:
    # The package is in PREFIX/lib/python3/dist-packages/nnemu or CHECKOUT/tools/python/nnemu. A program of the
    # same installation comes first, because it is sure to be of the same version.
    above_package = Path(__file__).resolve().parent.parent.parent.parent
    yield above_package.parent / "bin/nnemu" if above_package.name == "lib" else above_package / "build/bin/nnemu"
    # pip records the checkout that it installed the package from.
    for distribution in importlib.metadata.distributions(name="nnemu"):
        origin = urlparse(json.loads(distribution.read_text("direct_url.json") or "{}").get("url", ""))
        if origin.scheme == "file":
            yield Path(unquote(origin.path), "build/bin/nnemu")
    if on_path := shutil.which("nnemu"):
        yield Path(on_path)


def find_program() -> Path:
    """Returns the path of the nnemu program, which NNEMU_PROGRAM can set."""
    if named := os.environ.get("NNEMU_PROGRAM"):
        if not Path(named).is_file():
            raise Error(f"NNEMU_PROGRAM is {named}, but there is no such file. Unset it, or give the program's path.")
        return Path(named).resolve()
    for candidate in _program_candidates():
        if candidate.is_file():
            return candidate.resolve()
    raise Error("The nnemu program was not found. Install it, or set NNEMU_PROGRAM to its path.")


def find_library(name: str) -> Path:
    """Returns the path of one of nnemu's shared libraries."""
    # `nnemu exec` sets this variable, and its command must use the libraries of the same build.
    if named := os.environ.get("NNEMU_LIBRARY"):
        folders = [Path(named).parent]
    else:
        prefix = find_program().parent.parent
        folders = [prefix / "lib", prefix / "lib64", *prefix.glob("lib/*-linux-*")]
    for folder in folders:
        if (folder / name).is_file():
            return folder / name
    raise Error(f"{name} is not in {folders[0]}. Build it as docs/install.md describes.")
