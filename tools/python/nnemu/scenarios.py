"""Turns Python values into the scenario files and settings that nnemu reads."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any

from .errors import InputError

# A scenario as a dict, or the path of a scenario or model file, or "builtin:NAME".
Scenario = Mapping[str, Any] | str | os.PathLike[str]
Fault = Mapping[str, Any]


def duration_text(duration: timedelta) -> str:
    return f"{duration // timedelta(microseconds=1)}us"


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, timedelta):
        return duration_text(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range):
        return list(value)
    if hasattr(value, "tolist"):  # This covers NumPy's arrays and numbers, and pandas's series.
        return value.tolist()
    raise InputError(f"A scenario cannot hold {value!r}. Use text, numbers, lists and dicts.")


def to_yaml(value: Any) -> str:
    """Returns the value as JSON, which is also YAML."""
    return json.dumps(value, default=_plain, ensure_ascii=False)


def assignments(settings: Mapping[str, Any] | None, faults: Iterable[Fault]) -> list[str]:
    """Returns the values of the --set options that change these keys and add these faults."""
    changes = [f"{key}={to_yaml(value)}" for key, value in (settings or {}).items()]
    return changes + [f"faults.+={to_yaml(fault)}" for fault in faults]


class ScenarioFiles:
    """Gives each scenario a path. A dict is written to a file with no name, which lasts until the block ends.

    nnemu resolves the relative paths in such a file against the current folder, as a Python user would expect.
    """

    def __init__(self) -> None:
        self.descriptors: list[int] = []
        self._names: dict[str, str] = {}

    def __enter__(self) -> ScenarioFiles:
        return self

    def __exit__(self, *exception: object) -> None:
        for descriptor in self.descriptors:
            os.close(descriptor)

    def path_of(self, scenario: Scenario, default_name: str = "scenario") -> str:
        if not isinstance(scenario, Mapping):
            path = os.fspath(scenario)
            return f"./{path}" if path.startswith("-") else path
        named = {"name": default_name, **scenario}
        # conda's builds of Python lack os.memfd_create.
        with tempfile.TemporaryFile() as file:
            file.write(to_yaml(named).encode())
            self.descriptors.append(os.dup(file.fileno()))
        path = f"/dev/fd/{self.descriptors[-1]}"
        self._names[path] = str(named["name"])
        return path

    def error(self, message: str) -> InputError:
        """Returns nnemu's message as an exception, without the paths and lines that a dict does not have."""
        for path, name in self._names.items():
            message = message.replace(f"{path}:1:", f"{name}:").replace(f"{path}:", f"{name}:")
        return InputError(message.strip())
