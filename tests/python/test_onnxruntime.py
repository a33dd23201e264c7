"""These tests need ONNX Runtime and the package onnx, and are skipped without them."""

import subprocess
import sys

import numpy
import pytest

import nnemu

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")

FRAME = {"x": numpy.linspace(-2, 2, 64, dtype=numpy.float32)[None]}


@pytest.fixture
def model(tmp_path):
    """Its batch size is open."""
    text = """<ir_version: 8, opset_import: ["" : 13]>
              net (float[batch, 64] x) => (float[batch, 64] y) { a = Abs(x) b = Sigmoid(a) y = Tanh(b) }"""
    onnx.save(onnx.parser.parse_model(text), tmp_path / "net.onnx")
    return tmp_path / "net.onnx"


@pytest.mark.parametrize("milliseconds", [1, 7])
def test_it_runs_on_each_phone(nnemu_phone, model, milliseconds):
    nnemu_phone.start(settings={"devices.npu.latency.dispatch": f"{milliseconds}ms"})
    session = onnxruntime.InferenceSession(model, nnemu.onnxruntime_options("npu"))
    numpy.testing.assert_allclose(session.run(None, FRAME), onnxruntime.InferenceSession(model).run(None, FRAME), 1e-5)
    assert nnemu_phone.report.records[0]["time_ns.dispatch"] == milliseconds * 1_000_000


def test_a_second_device_takes_what_the_first_left(nnemu_phone, phone, model):
    nnemu_phone.start({"devices": [*phone["devices"], {"name": "gpu", "access": "direct"}]})
    options = nnemu.onnxruntime_options("gpu", nnemu.onnxruntime_options("npu"))
    onnxruntime.InferenceSession(model, options).run(None, FRAME)
    (stream,) = nnemu_phone.report["streams"]
    assert [partition["delegate"] for partition in stream["partitions"]] == ["npu", "gpu", "npu"]


@pytest.mark.nnemu(faults=[{"device": "npu", "call": "execute", "nth": 2, "fail": "GENERAL_FAILURE"}])
def test_the_session_stays_on_the_cpu_after_a_failure(nnemu_phone, model):
    session = onnxruntime.InferenceSession(model, nnemu.onnxruntime_options())
    for _ in range(4):
        session.run(None, FRAME)
    assert session.get_providers() == ["CPUExecutionProvider"]
    assert [(stream["ok"], stream["failed"]) for stream in nnemu_phone.report.records] == [(1, 1)]


def test_a_recorded_program_replays(app, model, record_and_replay):
    (stream,) = record_and_replay(app("onnxruntime_app.py", model, "1", "1", "1"))
    assert [partition["delegate"] for partition in stream["partitions"]] == ["npu", "cpu", "npu"]
    assert [node["operator"] for node in stream["cpu_nodes"]] == ["Sigmoid"]


def test_explore_finds_that_a_program_has_no_fallback(app, model):
    found = nnemu.explore(command=app("onnxruntime_app.py", model, "1", "5"), runs=4, effects=["fail"])
    assert not found
    assert "nnemu:" in found.summary and "exit" in found.summary


def test_a_device_stands_in_for_a_vendors_provider(app, model, phone):
    python, *script = app("qnn_app.py", model)
    command = [python, "-m", "nnemu.stand_in", "QNNExecutionProvider=npu", *script]
    faults = [{"device": "npu", "call": "execute", "nth": 3, "fail": "GENERAL_FAILURE"}]
    report = nnemu.execute(phone, command, faults=faults, page=False)
    assert "run 0 on QNNExecutionProvider" in report.summary and "run 1 on CPUExecutionProvider" in report.summary
    assert [(stream["ok"], stream["failed"]) for stream in report.records] == [(1, 1)]


@pytest.mark.parametrize("arguments", [[], ["QNN=npu", __file__], ["QNNExecutionProvider=npu", "absent.py"]])
def test_a_stand_in_rejects_a_bad_command_line(arguments):
    assert subprocess.run([sys.executable, "-m", "nnemu.stand_in", *arguments]).returncode == 2
