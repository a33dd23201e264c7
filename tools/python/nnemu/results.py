"""The result of a command, as data, as records for pandas, as text and as a page."""

from __future__ import annotations

import html
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

Record = dict[str, Any]


def _columns(value: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, item in value.items():
        if isinstance(item, Mapping):
            yield from _columns(item, f"{prefix}{key}.")
        else:
            yield prefix + key, item


def flatten(value: Mapping[str, Any]) -> Record:
    """Returns one row of a table. The fields of a nested object become columns such as `latency_ns.p50`."""
    return dict(_columns(value))


def stream_record(stream: Mapping[str, Any]) -> Record:
    record = flatten(stream)
    # The JSON has zeros for the latencies of a stream with no results, and those would distort a mean.
    if stream["latency_samples"] == 0:
        record.update({key: None for key in record if key.startswith("latency_ns.")})
    return record


@dataclass(frozen=True, repr=False)
class Result:
    """What a command found. `result["streams"]` is short for `result.data["streams"]`."""

    passed: bool  # True if the program's exit status was 0.
    data: dict[str, Any]  # The command's JSON output.
    records: list[Record]  # The main table of `data`, with one dict for each row, as pandas.DataFrame takes it.
    summary: str = ""  # The text that the program printed.
    page: str | None = None  # The HTML page, if the command has one.

    def __getitem__(self, key: str) -> Any:
        return self.data[key]

    def __bool__(self) -> bool:
        """Makes `assert nnemu.run(...)` fail if an expectation failed."""
        return self.passed

    def __repr__(self) -> str:
        return self.summary or f"<nnemu.Result, {'passed' if self.passed else 'failed'}>"

    def _repr_html_(self) -> str | None:
        """Shows the page in a notebook. The frame keeps its scripts and styles apart from the notebook's."""
        if self.page is None:
            return None
        return (
            '<iframe title="nnemu" sandbox="allow-scripts" style="width: 100%; height: 48em; border: 0" '
            f'srcdoc="{html.escape(self.page)}"></iframe>'
        )
