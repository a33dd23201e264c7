"""Drives the nnemu program and its plug-ins from Python. The package holds no simulation logic."""

from .commands import compare, coverage, execute, explain, explore, run, tune
from .errors import Error, InputError
from .phone import Phone
from .plugins import onnxruntime_options, tflite_delegate
from .results import Result

__all__ = [
    "Error",
    "InputError",
    "Phone",
    "Result",
    "compare",
    "coverage",
    "execute",
    "explain",
    "explore",
    "onnxruntime_options",
    "run",
    "tflite_delegate",
    "tune",
]
