"""Loads nnemu's plug-ins into TFLite and ONNX Runtime. Neither framework is imported until it is needed."""

from __future__ import annotations

import importlib
import importlib.util
from typing import Any

from .errors import Error
from .installation import find_library

# This entry of ONNX Runtime's session options counts the providers that were added here.
_PROVIDER_COUNT = "nnemu.providers"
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


def _next_provider_name(session_options: Any) -> str:
    """A session can have a provider only once, so each further device gets the library under another name."""
    try:
        number = int(session_options.get_session_config_entry(_PROVIDER_COUNT)) + 1
    except RuntimeError:
        number = 1
    session_options.add_session_config_entry(_PROVIDER_COUNT, str(number))
    return f"Nnemu{number if number > 1 else ''}ExecutionProvider"


def onnxruntime_options(device: str | None = None, session_options: Any = None, **options: Any) -> Any:
    """Adds a direct device as the next execution provider of `session_options`, or of new ones, and returns them.

    session = onnxruntime.InferenceSession("model.onnx", nnemu.onnxruntime_options("npu"))
    """
    onnxruntime = importlib.import_module("onnxruntime")
    if session_options is None:
        session_options = onnxruntime.SessionOptions()
    name = _next_provider_name(session_options)
    if not any(candidate.ep_name == name for candidate in onnxruntime.get_ep_devices()):
        onnxruntime.register_execution_provider_library(name, str(find_library("libnnemu_onnxruntime.so")))
    ours = [candidate for candidate in onnxruntime.get_ep_devices() if candidate.ep_name == name]
    session_options.add_provider_for_devices(ours[:1], _option_texts(device, options))
    return session_options
