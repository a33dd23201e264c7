"""Runs a model three times through TFLite's C library, with the NNAPI delegate or with an external one.

usage: tflite_c_app.py TFLITE_LIBRARY MODEL nnapi|DELEGATE_LIBRARY
"""

import os
import sys
from ctypes import CDLL, c_size_t, c_void_p

tflite = CDLL(sys.argv[1])


def create(function, *arguments):
    function.restype = c_void_p
    handle = function(*arguments)
    if not handle:
        sys.exit(f"{function.__name__} failed")
    return c_void_p(handle)


options = create(tflite.TfLiteInterpreterOptionsCreate)
if sys.argv[3] == "nnapi":
    tflite.TfLiteInterpreterOptionsSetUseNNAPI(options, True)
else:
    delegate = create(CDLL(sys.argv[3]).tflite_plugin_create_delegate, None, None, c_size_t(0), None)
    tflite.TfLiteInterpreterOptionsAddDelegate(options, delegate)
model = create(tflite.TfLiteModelCreateFromFile, os.fsencode(sys.argv[2]))
interpreter = create(tflite.TfLiteInterpreterCreate, model, options)
status = tflite.TfLiteInterpreterAllocateTensors(interpreter)
for _ in range(3):
    status |= tflite.TfLiteInterpreterInvoke(interpreter)
tflite.TfLiteInterpreterDelete(interpreter)
sys.exit(status)
