"""Loads nnemu's plug-ins into TFLite and ONNX Runtime. Neither framework is imported until it is needed."""

from __future__ import annotations

import functools
import importlib
import importlib.util
from typing import Any

from .errors import Error
from .installation import find_library

_PROVIDER = "NnemuExecutionProvider"
# Each package that holds TFLite's interpreter, with the module that has its function load_delegate.
_TFLITE_MODULES = {
    "ai_edge_litert": "ai_edge_litert.interpreter",
    "tflite_runtime": "tflite_runtime.interpreter",
    "tensorflow": "tensorflow.lite.python.interpreter",
}


def _option_texts(device: str | None, options: dict[str, Any]) -> dict[str, str]:
    given = {"device": device, **options}
    return {
        key: str(value).lower() if isinstance(value, bool) else str(value)
        for key, value in given.items()
        if value is not None
    }


def tflite_delegate(device: str | None = None, **options: Any) -> Any:
    """Returns a delegate for a direct device, by default the scenario's first.

    interpreter = tf.lite.Interpreter("model.tflite", experimental_delegates=[nnemu.tflite_delegate("npu")])
    """
    for package, module in _TFLITE_MODULES.items():
        if importlib.util.find_spec(package) is not None:
            load_delegate = importlib.import_module(module).load_delegate
            return load_delegate(str(find_library("libnnemu_tflite.so")), _option_texts(device, options))
    raise Error(f"TFLite is not installed. Install one of these packages: {', '.join(_TFLITE_MODULES)}.")


@functools.cache
def _onnxruntime_with_provider() -> Any:
    onnxruntime = importlib.import_module("onnxruntime")
    if not any(device.ep_name == _PROVIDER for device in onnxruntime.get_ep_devices()):
        onnxruntime.register_execution_provider_library(_PROVIDER, str(find_library("libnnemu_onnxruntime.so")))
    return onnxruntime


def onnxruntime_options(device: str | None = None, session_options: Any = None, **options: Any) -> Any:
    """Adds a direct device as an execution provider to `session_options`, or to new ones, and returns them.

    session = onnxruntime.InferenceSession("model.onnx", nnemu.onnxruntime_options("npu"))
    """
    onnxruntime = _onnxruntime_with_provider()
    if session_options is None:
        session_options = onnxruntime.SessionOptions()
    ours = [candidate for candidate in onnxruntime.get_ep_devices() if candidate.ep_name == _PROVIDER]
    session_options.add_provider_for_devices(ours[:1], _option_texts(device, options))
    return session_options
