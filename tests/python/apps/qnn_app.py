"""An ONNX Runtime app for Qualcomm's NPU, which knows nothing of nnemu. It prints its providers after each run."""

import sys

import numpy
from onnxruntime import InferenceSession, get_available_providers

assert "QNNExecutionProvider" in get_available_providers()
session = InferenceSession(
    sys.argv[1],
    providers=["QNNExecutionProvider", "CPUExecutionProvider"],
    provider_options=[{"backend_path": "libQnnHtp.so"}, {}],
)
for number in range(2):
    session.run(None, {"x": numpy.zeros((1, 64), numpy.float32)})
    print(f"run {number} on", session.get_providers()[0])
