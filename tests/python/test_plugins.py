"""Each of these tests needs the real framework, and is skipped without it."""

import numpy
import pytest

import nnemu

FAILURE = {"device": "npu", "call": "execute", "nth": 2, "fail": "GENERAL_FAILURE"}


@pytest.mark.nnemu(faults=[FAILURE])
def test_tflite_runs_on_the_phone(nnemu_phone, checkout):
    lite = pytest.importorskip("tensorflow").lite
    delegates = [nnemu.tflite_delegate("npu", allow_fp16=False)]
    interpreter = lite.Interpreter(str(checkout / "tests/fuzz/cases/small.tflite"), experimental_delegates=delegates)
    interpreter.allocate_tensors()
    interpreter.invoke()
    with pytest.raises(RuntimeError):
        interpreter.invoke()
    assert (nnemu_phone.report.records[0]["ok"], nnemu_phone.report.records[0]["failed"]) == (1, 1)


@pytest.mark.parametrize("milliseconds", [1, 7])
def test_onnxruntime_runs_on_each_phone(nnemu_phone, checkout, milliseconds):
    onnxruntime = pytest.importorskip("onnxruntime")
    nnemu_phone.start(settings={"devices.npu.latency.dispatch": f"{milliseconds}ms"})
    session = onnxruntime.InferenceSession(checkout / "tests/fuzz/cases/small.onnx", nnemu.onnxruntime_options("npu"))
    session.run(None, {given.name: numpy.ones(given.shape, numpy.float32) for given in session.get_inputs()})
    assert nnemu_phone.report.records[0]["time_ns.dispatch"] == milliseconds * 1_000_000
