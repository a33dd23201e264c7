"""Provides the pytest fixture `nnemu_phone`, which gives each test a phone of its own with the faults that it names."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pytest

from .phone import Phone
from .results import Result


def pytest_configure(config: Any) -> None:
    config.addinivalue_line(
        "markers", "nnemu(scenario=None, faults=(), settings=None): run the test on an emulated phone"
    )


def pytest_collection_modifyitems(items: list[Any]) -> None:
    # The marker is enough: a test need not also name the fixture.
    for item in items:
        if item.get_closest_marker("nnemu") and "nnemu_phone" not in item.fixturenames:
            item.fixturenames.insert(0, "nnemu_phone")


@pytest.fixture
def nnemu_phone(request: Any) -> Iterator[Phone]:
    """A phone that the marker `nnemu` starts. A test without the marker calls `nnemu_phone.start()` itself."""
    with Phone() as phone:
        if marker := request.node.get_closest_marker("nnemu"):
            phone.start(*marker.args, **marker.kwargs)
        yield phone


def _problems(report: Result) -> Iterator[str]:
    """Lists what makes a test that passed worthless or wrong. Failed executions are left for the test to judge."""
    for fault in report["faults"]:
        if not fault["fired"]:
            yield f"The fault '{fault['name']}' never fired, in {fault['calls']} such calls to {fault['device']}."
    for expectation in report["expectations"]:
        if not expectation["held"] and not expectation["by_default"]:
            actual = expectation["why_unmeasured"] if expectation["actual"] is None else expectation["actual"]
            yield "{stream}: expected {metric} {comparison} {limit}".format(**expectation) + f", but got: {actual}."
    if report["hang"]:
        yield "A call would have blocked for ever: " + "; ".join(report["hang"])


def pytest_runtest_call(item: Any) -> None:
    """Runs after a test has passed. A check in the fixture itself would show as an error, and not as a failure."""
    phone: Phone | None = getattr(item, "funcargs", {}).get("nnemu_phone")
    report = phone.stop() if phone is not None else None
    if report is not None and (problems := list(_problems(report))):
        pytest.fail("\n".join(problems), pytrace=False)


# As a decorator, this would make the function untyped, because Debian 12's pluggy has no types.
pytest.hookimpl(trylast=True)(pytest_runtest_call)
