import sys
from pathlib import Path

import pytest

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
