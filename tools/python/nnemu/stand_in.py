"""Runs an unmodified ONNX Runtime script, with direct devices in place of the providers that it asks for.

usage: python -m nnemu.stand_in PROVIDER=DEVICE... SCRIPT [ARGUMENT...]
For example: nnemu exec phone.yaml -- python -m nnemu.stand_in QNNExecutionProvider=npu app.py
"""

from __future__ import annotations

import importlib.util
import itertools
import re
import runpy
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .errors import Error, InputError
from .installation import find_library

# ONNX Runtime does not look for a plug-in under the name of a built-in provider, so ours have this prefix.
_PREFIX = "Nnemu"
# Earlier versions ignore a plug-in in a session's list of providers.
_OLDEST_VERSION = (1, 26)


def _with_stand_ins(devices: Mapping[str, str], providers: Sequence[Any] | None, options: Any) -> list[Any]:
    """Returns a list of (name, options). The options that were meant for a replaced provider are dropped."""
    if providers and options:
        providers = list(zip(providers, options, strict=True))
    pairs = [(each, {}) if isinstance(each, str) else each for each in providers or ()]
    return [(_PREFIX + name, {"device": devices[name]}) if name in devices else (name, own) for name, own in pairs]


def replace_providers(devices: Mapping[str, str]) -> None:
    """Makes ONNX Runtime offer these providers, and give their work to the device of each."""
    if importlib.util.find_spec("onnxruntime") is None:
        raise Error(f"ONNX Runtime is not installed for {sys.executable}. Install the package onnxruntime.")
    onnxruntime: Any = importlib.import_module("onnxruntime")
    if tuple(map(int, onnxruntime.__version__.split(".")[:2])) < _OLDEST_VERSION:
        raise Error(f"A stand-in needs ONNX Runtime 1.26 or later, but this is {onnxruntime.__version__}.")
    available = [*devices, *(name for name in onnxruntime.get_available_providers() if name not in devices)]
    for name in devices:
        onnxruntime.register_execution_provider_library(_PREFIX + name, str(find_library("libnnemu_onnxruntime.so")))
    original: Any = onnxruntime.InferenceSession

    class InferenceSession(original):  # type: ignore[misc]
        def __init__(
            self,
            path_or_bytes: Any,
            sess_options: Any = None,
            providers: Sequence[Any] | None = None,
            provider_options: Any = None,
            **others: Any,
        ) -> None:
            replaced = _with_stand_ins(devices, providers, provider_options)
            super().__init__(path_or_bytes, sess_options, replaced or None, **others)

        def set_providers(self, providers: Sequence[Any] | None = None, provider_options: Any = None) -> None:
            super().set_providers(_with_stand_ins(devices, providers, provider_options) or None)

        def get_providers(self) -> list[str]:
            return [name.removeprefix(_PREFIX) for name in super().get_providers()]

    onnxruntime.InferenceSession = InferenceSession
    onnxruntime.get_available_providers = lambda: list(available)


def _prepare(arguments: list[str]) -> list[str]:
    """Replaces the providers that the first arguments name, and returns the script's own command line."""
    pairs = list(itertools.takewhile(lambda argument: re.fullmatch(r"\w+=.+", argument), arguments))
    command = arguments[len(pairs) :]
    if not pairs or not command:
        raise InputError(f"Give at least one PROVIDER=DEVICE, and then a script.\n\n{__doc__}")
    if not Path(command[0]).is_file():
        raise InputError(f"The script {command[0]} does not exist. Check the path.")
    devices = dict(pair.split("=", 1) for pair in pairs)
    for name in devices:
        if not name.endswith("ExecutionProvider") or name == "CPUExecutionProvider":
            raise InputError(f"{name} cannot be replaced. Give a full name such as QNNExecutionProvider.")
    replace_providers(devices)
    return command


if __name__ == "__main__":
    try:
        sys.argv = _prepare(sys.argv[1:])
    except Error as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    # Python does the same for a script that it runs itself.
    sys.path[0] = str(Path(sys.argv[0]).resolve().parent)
    runpy.run_path(sys.argv[0], run_name="__main__")
