"""Runs the program's commands. Each function has the name of its command, except that `execute` runs `exec`.

All of them take `settings`, a dict of the keys and values of --set, and `faults`, a list to add to the scenario's
own. Any other keyword is a command-line option: `max_faults=2` is `--max-faults 2`, True turns a switch on, and a list
repeats the option. The commands that have an HTML page write it unless `page` is False.
"""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

from .errors import Error, InputError
from .installation import find_program
from .results import Record, Result, flatten, stream_record
from .scenarios import Fault, Scenario, ScenarioFiles, assignments, duration_text, to_yaml

Command = Sequence[str | os.PathLike[str]]

_BAD_INPUT_STATUS = 2
# These options take one value that is a list with commas.
_COMMA_LISTS = {"effects", "targets"}


def _arguments(options: Mapping[str, Any]) -> Iterator[str]:
    for name, given in options.items():
        if given is None:
            continue
        flag = "--" + name.replace("_", "-")
        values = list(given) if isinstance(given, list | tuple) else [given]
        for value in [",".join(values)] if name in _COMMA_LISTS else values:
            if value is True:
                yield flag
            elif value is not None and value is not False:
                yield f"{flag}={duration_text(value) if isinstance(value, timedelta) else value}"


def _identity(file: Path) -> tuple[int, int] | None:
    """Returns a value that changes when nnemu replaces the file."""
    return (file.stat().st_ino, file.stat().st_mtime_ns) if file.is_file() else None


def _call(
    name: str,
    scenarios: Sequence[Scenario],
    records_of: Callable[[dict[str, Any]], Iterable[Record]],
    *,
    command: Command = (),
    page: bool = False,
    settings: Mapping[str, Any] | None = None,
    faults: Iterable[Fault] = (),
    **options: Any,
) -> Result:
    if isinstance(command, str):
        raise InputError('The command is one string. Give a list of arguments, such as ["python", "app.py"].')
    with ScenarioFiles() as files, tempfile.TemporaryDirectory(prefix="nnemu-") as folder:
        json_file = Path(options.pop("json", None) or Path(folder, "result.json"))
        page_file = options.pop("html", Path(folder, "page.html") if page else None)
        paths = [
            files.path_of(scenario, f"scenario {number}" if len(scenarios) > 1 else "scenario")
            for number, scenario in enumerate(scenarios, 1)
        ]
        arguments = [
            *_arguments({"json": json_file, "html": page_file, "set": assignments(settings, faults)}),
            *_arguments(options),
            *(["--", *command] if command else []),
        ]
        earlier_report = _identity(json_file)
        ended = subprocess.run(
            [find_program(), name, *paths, *arguments],
            pass_fds=files.descriptors,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        # `exec` passes on its command's status, which can be anything, so only a missing report shows an error.
        is_written = _identity(json_file) not in (None, earlier_report)
        has_result = is_written and (name == "exec" or ended.returncode in (0, 1))
        if not has_result and ended.returncode == _BAD_INPUT_STATUS:
            raise files.error(ended.stdout)
        if not has_result:
            raise Error(f"nnemu {name} ended with status {ended.returncode}.\n{ended.stdout}")
        data = json.loads(json_file.read_bytes())
        html = Path(page_file).read_text(encoding="utf-8") if page_file else None
        return Result(ended.returncode == 0, data, list(records_of(data)), ended.stdout, html)


def _streams(report: dict[str, Any]) -> Iterable[Record]:
    return map(stream_record, report["streams"])


def _entries(key: str) -> Callable[[dict[str, Any]], Iterable[Record]]:
    return lambda data: map(flatten, data[key])


def _comparison_rows(comparison: dict[str, Any]) -> Iterator[Record]:
    for row in comparison["rows"]:
        figures = flatten(row)
        yield dict(zip(comparison["axes"], figures.pop("labels"), strict=True)) | figures


def run(scenario: Scenario, *, page: bool = True, **options: Any) -> Result:
    """Runs a scenario. There is one record for each stream."""
    return _call("run", [scenario], _streams, page=page, **options)


def explain(scenario: Scenario, *, page: bool = True, **options: Any) -> Result:
    """Says where each node runs, why, and what to change. There is one record for each stream."""
    return _call("explain", [scenario], _entries("streams"), page=page, **options)


def compare(
    *scenarios: Scenario, vary: Mapping[str, Iterable[Any]] | None = None, page: bool = True, **options: Any
) -> Result:
    """Runs scenarios side by side, once for each combination of the values in `vary`.

    There is one record for each stream of each run, with a column for each thing that was varied.
    """
    variations = [f"{key}={','.join(map(_variation, values))}" for key, values in (vary or {}).items()]
    return _call("compare", scenarios, _comparison_rows, page=page, vary=variations, **options)


def _variation(value: Any) -> str:
    """Leaves a plain word unquoted, because the text of a value is also its label."""
    is_word = isinstance(value, str) and value.replace("-", "").replace("_", "").replace(".", "").isalnum()
    return str(value) if is_word else to_yaml(value)


def explore(scenario: Scenario | None = None, command: Command = (), **options: Any) -> Result:
    """Searches seeds and faults for failures of a workload or a command. There is one record for each cause."""
    return _call("explore", [] if scenario is None else [scenario], _entries("findings"), command=command, **options)


def execute(scenario: Scenario, command: Command, *, page: bool = True, **options: Any) -> Result:
    """Runs a program against a scenario's devices. Its output is in `summary`. There is one record for each stream."""
    return _call("exec", [scenario], _streams, command=command, page=page, **options)


def tune(scenario: Scenario, **options: Any) -> Result:
    """Searches the placement of every stream and stage. There is one record for each choice that is worth showing."""
    return _call("tune", [scenario], _entries("choices"), **options)


def coverage(*models: str | os.PathLike[str], **options: Any) -> Result:
    """Counts the models that run wholly on a device. There is one record for each number of added operators."""
    return _call("coverage", models, _entries("best"), **options)
