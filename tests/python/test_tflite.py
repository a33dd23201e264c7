"""These tests need TensorFlow, and are skipped without it. Some also need TFLITE_C_LIBRARY to name TFLite 2.9."""

import json
import os
import sys

import numpy
import pytest

import nnemu

tf = pytest.importorskip("tensorflow")
flatbuffers = pytest.importorskip("flatbuffers")
schema = pytest.importorskip("tensorflow.lite.python.schema_py_generated")

C_LIBRARY = os.environ.get("TFLITE_C_LIBRARY")
needs_c_library = pytest.mark.skipif(not C_LIBRARY, reason="TFLITE_C_LIBRARY is not set")


def table(kind, **fields):
    made = getattr(schema, kind + "T")()
    vars(made).update(fields)
    return made


def write_chain(path, operators):
    """Writes a model that applies these operators, one after another, to 64 numbers."""
    numbers = [getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM) for name in operators]
    codes = [
        table("OperatorCode", builtinCode=number, deprecatedBuiltinCode=number, customCode=name)
        for number, name in zip(numbers, operators, strict=True)
    ]
    subgraph = table(
        "SubGraph",
        tensors=[table("Tensor", name=f"t{at}", shape=[1, 64]) for at in range(len(operators) + 1)],
        operators=[table("Operator", opcodeIndex=at, inputs=[at], outputs=[at + 1]) for at in range(len(operators))],
        inputs=[0],
        outputs=[len(operators)],
    )
    model = table("Model", version=3, operatorCodes=codes, subgraphs=[subgraph], buffers=[table("Buffer")])
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    path.write_bytes(builder.Output())
    return path


@pytest.fixture
def model(tmp_path):
    return write_chain(tmp_path / "net.tflite", ["ABS", "LOGISTIC", "TANH"])


@pytest.mark.nnemu(faults=[{"device": "npu", "call": "execute", "nth": 2, "fail": "GENERAL_FAILURE"}])
def test_it_runs_on_the_phone(nnemu_phone, model):
    interpreter = tf.lite.Interpreter(str(model), experimental_delegates=[nnemu.tflite_delegate(allow_fp16=False)])
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, numpy.zeros((1, 64), numpy.float32))
    interpreter.invoke()
    numpy.testing.assert_allclose(interpreter.get_tensor(3), numpy.tanh(0.5), 1e-5)
    with pytest.raises(RuntimeError):
        interpreter.invoke()
    assert (nnemu_phone.report.records[0]["ok"], nnemu_phone.report.records[0]["failed"]) == (1, 1)


def test_a_recorded_program_replays(app, model, record_and_replay):
    (stream,) = record_and_replay(app("tflite_app.py", model))
    assert [partition["delegate"] for partition in stream["partitions"]] == ["npu", "cpu", "npu"]


def test_explore_finds_the_bug_in_a_fallback(app, model, tmp_path):
    found_file = tmp_path / "found.yaml"
    found = nnemu.explore(command=app("tflite_app.py", model, "--bug"), runs=3, effects=["fail"], output=found_file)
    assert not found
    assert "status 3" in found.summary and "call: execute" in found.summary
    fixed = nnemu.execute(found_file, app("tflite_app.py", model), page=False)
    assert fixed and fixed.records[0]["failed"] == 1


def test_a_device_stands_in_for_an_edge_tpu(app, tmp_path):
    operator = "custom:edgetpu-custom-op"
    tpu = {"name": "tpu", "access": "direct", "delegate_library": "libedgetpu.so.1"}
    tpu |= {"supports": {"operations": [operator]}, "latency": {"operations": {operator: "3ms"}}}
    model = write_chain(tmp_path / "edgetpu.tflite", ["edgetpu-custom-op"])
    report = nnemu.execute({"devices": [tpu]}, app("edgetpu_app.py", model), page=False)
    assert report, report.summary
    assert (report.records[0]["ok"], report.records[0]["latency_ns.max"]) == (2, 3_000_000)


@pytest.mark.parametrize(
    ("libraries", "first_takes", "plan"),
    [
        (["libone.so", "libtwo.so"], ["ABS"], ["one", "two"]),
        (["libnnemu_tflite.so", "libnnemu_tflite.so"], ["ADD"], ["two"]),
    ],
)
def test_two_delegates_share_a_stream(model, libraries, first_takes, plan):
    devices = [{"name": name, "access": "direct", "delegate_library": f"lib{name}.so"} for name in ("one", "two")]
    devices[0]["supports"] = {"operations": first_takes}
    program = f"""
import tensorflow as tf
delegates = [tf.lite.experimental.load_delegate(library, {{"device": device}})
             for library, device in zip({libraries}, ["one", "two"])]
interpreter = tf.lite.Interpreter({str(model)!r}, experimental_delegates=delegates)
interpreter.allocate_tensors()
interpreter.tensor(0)().fill(1)
interpreter.invoke()
"""
    report = nnemu.execute({"devices": devices}, [sys.executable, "-c", program], json=model.with_suffix(".json"))
    (stream,) = json.loads(model.with_suffix(".json").read_text())["streams"]
    assert report and stream["ok"] == 1, report.summary
    assert [partition["delegate"] for partition in stream["partitions"]] == plan


@needs_c_library
def test_the_c_library_loads_the_same_plugin(app, model, record_and_replay):
    (stream,) = record_and_replay(app("tflite_c_app.py", C_LIBRARY, model, "libnnemu_tflite.so"))
    assert [partition["delegate"] for partition in stream["partitions"]] == ["npu", "cpu", "npu"]


@needs_c_library
def test_the_report_says_what_the_nnapi_delegate_left_on_the_cpu(app, model, phone):
    report = nnemu.execute(phone, app("tflite_c_app.py", C_LIBRARY, model, "nnapi"), page=False)
    assert [stream["ok"] for stream in report.records] == [3, 3]
    assert "LOGISTIC" in report.summary and "supports.except" in report.summary
