import pytest
from nnapi_client import relu

import nnemu

FAILURE = {"device": "npu", "call": "execute", "nth": 2, "fail": "GENERAL_FAILURE"}


@pytest.mark.nnemu(faults=[FAILURE])
def test_the_marker_injects_a_fault():
    assert relu([-1, 2]) == [0, 2]
    with pytest.raises(RuntimeError):
        relu([-1, 2])


@pytest.mark.parametrize("milliseconds", [1, 7])
def test_each_test_has_its_own_phone(nnemu_phone, scenario, milliseconds):
    nnemu_phone.start(scenario, settings={"devices.npu.latency.operations.RELU": f"{milliseconds}ms"})
    relu([1])
    assert [stream["latency_ns.max"] for stream in nnemu_phone.report.records] == [milliseconds * 1_000_000]


def test_wrong_values_are_reported(nnemu_phone):
    nnemu_phone.start(faults=[{"device": "npu", "call": "execute", "corrupt": "zeros"}])
    assert relu([1, 2]) == [0, 0]
    assert nnemu_phone.report.records[0]["wrong"] == 1


def test_a_bad_scenario_raises_and_leaves_no_phone(nnemu_phone):
    with pytest.raises(nnemu.InputError, match="gpu"):
        nnemu_phone.start(faults=[FAILURE | {"device": "gpu"}])
    nnemu_phone.start()
    with pytest.raises(nnemu.Error, match="already"):
        nnemu.Phone().start()


@pytest.mark.parametrize(
    "marker, message",
    [
        (f"faults=[{FAILURE}]", "*never fired*"),
        ("faults=[{'device': 'npu', 'call': 'execute', 'hang': 'forever'}]", "*blocked for ever*"),
        ("'slow.yaml'", "*expected max*"),
    ],
)
def test_a_test_that_proves_nothing_fails(pytester, checkout, monkeypatch, marker, message):
    monkeypatch.setenv("PYTHONPATH", f"{checkout / 'tools/python'}:{checkout / 'tests/python'}")
    pytester.makefile(
        ".yaml",
        slow="""{devices: [{name: npu, latency: {dispatch: 2ms}}], models: {net: {builtin: mobilenet_v1}},
                 workload: [{model: net, expect: {max: "< 1ms"}}]}""",
    )
    pytester.makepyfile(
        f"""
        import contextlib, pytest, nnapi_client

        @pytest.mark.nnemu({marker})
        def test_it():
            with contextlib.suppress(RuntimeError):
                nnapi_client.relu([1])
        """
    )
    result = pytester.runpytest_subprocess("-p", "nnemu.pytest_plugin")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines([message])
