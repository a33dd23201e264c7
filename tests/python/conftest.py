import sys
from pathlib import Path

import pytest

import nnemu

pytest_plugins = ["pytester"]

CHECKOUT = Path(__file__).resolve().parents[2]


@pytest.fixture
def scenario():
    """One RELU, which takes 2 ms on the device `npu`."""
    model = {
        "inputs": {"x": {"type": "float32", "shape": [4]}},
        "operations": [{"op": "RELU", "inputs": ["x"], "outputs": ["y"]}],
        "outputs": ["y"],
    }
    return {
        "devices": [{"name": "npu", "latency": {"operations": {"RELU": "2ms"}}}],
        "models": {"net": model},
        "workload": [{"name": "app", "model": "net", "count": 10, "devices": ["npu"]}],
    }


@pytest.fixture
def checkout():
    return CHECKOUT


@pytest.fixture
def client_command():
    return [sys.executable, str(CHECKOUT / "tests/python/nnapi_client.py")]


@pytest.fixture
def app():
    """Returns the command of a program in apps/."""
    return lambda name, *arguments: [sys.executable, CHECKOUT / "tests/python/apps" / name, *arguments]


@pytest.fixture
def phone():
    """Its NPU lacks the sigmoid, and takes a different time for each call."""
    latency = {"dispatch": {"uniform": {"min": "1ms", "max": "2ms"}}, "prepare": "7ms"}
    npu = {"name": "npu", "access": ["nnapi", "direct"], "supports": {"except": ["LOGISTIC"]}, "latency": latency}
    return {"devices": [npu]}


@pytest.fixture
def record_and_replay(phone, tmp_path):
    """Records a command on `phone`, checks the replay and the commands that study it, and returns its streams."""

    def check(command):
        real = nnemu.execute(phone, command, record=tmp_path / "app", page=False)
        assert real, real.summary
        recording = tmp_path / "app/scenario.yaml"
        replay = nnemu.run(recording, page=False)
        for field in ["name", "framework", "ok", "plan", "partitions", "latency_ns"]:
            assert [each[field] for each in replay["streams"]] == [each[field] for each in real["streams"]], field
        assert {stream["input_source"] for stream in replay["streams"]} == {"given"}

        assert "supports.except" in nnemu.explain(recording, page=False).summary
        rows = nnemu.compare(recording, vary={"devices.npu.latency.dispatch": ["1ms", "9ms"]}, page=False).records
        fast, slow = [row["mean_ns"] for row in rows if row["stream"] == "compilation 1"]
        assert slow - fast >= 8_000_000
        return replay["streams"]

    return check
