import html
import re
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import numpy
import pandas
import pytest

import nnemu
from nnemu.installation import find_program

FAILURE = {"device": "npu", "call": "execute", "nth": 3, "fail": "GENERAL_FAILURE"}


def test_run_gives_one_record_for_each_stream(scenario):
    report = nnemu.run(scenario)
    table = pandas.DataFrame(report.records).set_index("name")
    assert report
    assert table.loc["app", "ok"] == 10
    assert table.loc["app", "latency_ns.p50"] == 2_000_000
    assert "app" in repr(report)


def test_a_failed_expectation_is_a_result(scenario):
    report = nnemu.run(scenario, faults=[FAILURE])
    assert not report
    assert report["streams"][0]["failed"] == 1


def test_faults_are_added_to_those_of_the_scenario(scenario):
    report = nnemu.run(scenario | {"faults": [FAILURE]}, faults=[FAILURE | {"nth": 5}])
    assert [fault["fired"] for fault in report["faults"]] == [1, 1]


def test_a_stream_with_no_results_has_no_latency(scenario):
    report = nnemu.run(scenario, faults=[{"device": "npu", "call": "execute", "fail": "GENERAL_FAILURE"}])
    assert report.records[0]["latency_ns.mean"] is None


def test_settings_and_options_take_python_values(scenario):
    settings = {"workload.app.count": numpy.int64(3), "devices.npu.latency.dispatch": timedelta(milliseconds=1.5)}
    report = nnemu.run(scenario, settings=settings, seed=9, page=False)
    assert (report["seed"], report.records[0]["ok"], report.records[0]["latency_ns.max"]) == (9, 3, 3_500_000)
    assert report.page is None


def test_an_option_that_is_none_is_left_out(scenario):
    assert nnemu.explore(scenario, runs=1, effects=None, json=None)


def test_paths_in_a_dict_are_relative_to_the_current_folder(checkout, monkeypatch):
    monkeypatch.chdir(checkout / "tests/fuzz/cases")
    report = nnemu.run({"models": {"net": {"file": Path("small.tflite")}}, "workload": [{"model": "net"}]})
    assert report.records[0]["ok"] == 1


def test_bad_input_raises_with_the_remedy(scenario):
    with pytest.raises(nnemu.InputError, match="devices") as raised:
        nnemu.run(scenario | {"devcies": []})
    assert "/dev/fd" not in str(raised.value)
    with pytest.raises(nnemu.InputError, match="object"):
        nnemu.run(scenario | {"seed": object()})


def test_a_name_stays_text_in_the_notebook(scenario):
    name = '"><script>alert("é😀")</script>'
    report = nnemu.run(scenario | {"name": name})
    frame = re.fullmatch(r'<iframe [^<>]*srcdoc="([^"<>]*)"></iframe>', report._repr_html_())
    assert report["name"] == name
    assert html.unescape(frame[1]) == report.page


def test_compare_has_a_column_for_each_varied_key(scenario):
    key = "devices.npu.latency.operations.RELU"
    table = pandas.DataFrame(nnemu.compare(scenario, vary={key: ["1ms", "3ms"]}).records)
    assert dict(zip(table[key], table["mean_ns"], strict=True)) == {"1ms": 1_000_000, "3ms": 3_000_000}


def test_compare_labels_dicts_by_name(scenario):
    rows = nnemu.compare(scenario | {"name": "before"}, scenario).records
    assert [row["scenario"] for row in rows] == ["before", "scenario 2"]


def test_explain_gives_the_stream(scenario):
    assert [stream["name"] for stream in nnemu.explain(scenario).records] == ["app"]


def test_explore_finds_that_a_named_device_has_no_fallback(scenario):
    assert nnemu.explore(scenario, runs=5)
    found = nnemu.explore(scenario, runs=20, invent_faults=True, effects=["fail", "crash"])
    assert not found
    assert sum(finding["runs"] for finding in found.records) == found["failed_runs"] > 0


def test_execute_runs_a_program(scenario, client_command):
    report = nnemu.execute(scenario, client_command)
    assert report.records[0]["latency_ns.max"] == 2_000_000
    assert "[0.0, 2.0]" in report.summary
    assert not nnemu.execute(scenario, client_command, faults=[FAILURE | {"nth": 1}])


def test_a_command_that_exits_with_2_is_not_bad_input(scenario):
    assert nnemu.execute(scenario, [sys.executable, "-c", "exit(2)"])["command_failure"]


def test_an_earlier_report_is_not_the_result_of_bad_input(scenario, client_command, tmp_path):
    for _ in range(2):
        assert nnemu.execute(scenario, client_command, json=tmp_path / "report.json")
    with pytest.raises(nnemu.InputError, match="devices"):
        nnemu.execute(scenario | {"devcies": []}, client_command, json=tmp_path / "report.json")


def test_the_package_has_the_version_of_the_program(checkout):
    version = re.search(r'^version = "(.*)"', (checkout / "pyproject.toml").read_text(), re.MULTILINE)[1]
    assert version in subprocess.check_output([find_program(), "--version"], text=True).split()


def test_a_missing_program_is_named(monkeypatch, scenario, tmp_path):
    monkeypatch.setenv("NNEMU_PROGRAM", str(tmp_path / "absent"))
    with pytest.raises(nnemu.Error, match="NNEMU_PROGRAM"):
        nnemu.run(scenario)
