"""An ONNX Runtime app that runs a model on each of the batch sizes that it is given. It has no fallback.

usage: onnxruntime_app.py MODEL BATCH...
"""

import os
import sys

import numpy
import onnxruntime

PROVIDER = "NnemuExecutionProvider"

onnxruntime.register_execution_provider_library(PROVIDER, os.environ["NNEMU_ONNXRUNTIME_PROVIDER"])
options = onnxruntime.SessionOptions()
options.add_provider_for_devices([each for each in onnxruntime.get_ep_devices() if each.ep_name == PROVIDER], {})
session = onnxruntime.InferenceSession(sys.argv[1], options)
session.disable_fallback()
random = numpy.random.default_rng(0)
for batch in sys.argv[2:]:
    session.run(None, {"x": random.standard_normal((int(batch), 64), numpy.float32)})
