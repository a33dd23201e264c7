"""Runs an emulated phone inside this process, behind NNAPI and both plug-ins."""

from __future__ import annotations

import ctypes
import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

from .errors import Error
from .installation import find_library
from .results import Result, stream_record
from .scenarios import Fault, Scenario, ScenarioFiles, assignments


def _load_library() -> ctypes.CDLL:
    # A framework that later asks for "libneuralnetworks.so" by name gets this copy.
    library = ctypes.CDLL(str(find_library("libneuralnetworks.so")))
    library.nnemu_start_phone.restype = library.nnemu_stop_phone.restype = ctypes.c_bool
    return library


class Phone:
    """The devices of a scenario, for the interpreters and sessions that are created between start() and stop().

    with nnemu.Phone().start("phone.yaml") as phone:
        ...
    print(phone.report.records)
    """

    def __init__(self) -> None:
        self._library: ctypes.CDLL | None = None  # It is None unless the phone is running.
        self._report: Result | None = None

    def __enter__(self) -> Phone:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def start(
        self,
        scenario: Scenario | None = None,
        *,
        faults: Iterable[Fault] = (),
        settings: Mapping[str, Any] | None = None,
    ) -> Phone:
        """Starts the phone. By default it has one device, `npu`. `faults` are added to the scenario's own."""
        library, message = _load_library(), ctypes.c_char_p()
        changes = [change.encode() for change in assignments(settings, faults)]
        null_terminated = (ctypes.c_char_p * (len(changes) + 1))(*changes)
        with ScenarioFiles() as files:
            path = None if scenario is None else os.fsencode(files.path_of(scenario))
            if not library.nnemu_start_phone(path, null_terminated, ctypes.byref(message)):
                raise files.error((message.value or b"").decode(errors="replace"))
        self._library, self._report = library, None
        return self

    def stop(self) -> Result | None:
        """Stops the phone if it is running. Returns its report, or None if it was never started."""
        if self._library is not None:
            library, self._library, text = self._library, None, ctypes.c_char_p()
            if not library.nnemu_stop_phone(ctypes.byref(text)):
                raise Error((text.value or b"").decode(errors="replace"))
            data = json.loads(text.value or b"")
            self._report = Result(data["passed"], data, [stream_record(stream) for stream in data["streams"]])
        return self._report

    @property
    def report(self) -> Result:
        """The report of everything that ran. Reading it stops the phone."""
        report = self.stop()
        if report is None:
            raise Error("The phone has not been started. Call start() first.")
        return report
