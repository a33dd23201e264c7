"""A TFLite app that falls back to the CPU if its delegate fails. It exits with 3 if a result is wrong.

usage: tflite_app.py MODEL [--bug]

With --bug, the fallback forgets to give the new interpreter its input.
"""

import sys
from pathlib import Path

import numpy
import tensorflow as tf


class App:
    def __init__(self, model, library=None):
        self.model = model
        try:
            self.open([tf.lite.experimental.load_delegate(library)] if library else [])
        except (ValueError, RuntimeError):
            self.open([])

    def open(self, delegates):
        self.interpreter = tf.lite.Interpreter(model_content=self.model, experimental_delegates=delegates)
        self.interpreter.allocate_tensors()

    def set_input(self, values):
        self.interpreter.set_tensor(self.interpreter.get_input_details()[0]["index"], values)

    def run(self, values):
        self.set_input(values)
        try:
            self.interpreter.invoke()
        except RuntimeError:
            self.open([])
            if "--bug" not in sys.argv:
                self.set_input(values)
            self.interpreter.invoke()
        return self.interpreter.get_tensor(self.interpreter.get_output_details()[0]["index"])


model = Path(sys.argv[1]).read_bytes()
app, reference = App(model, "libnnemu_tflite.so"), App(model)
for frame in numpy.random.default_rng(0).standard_normal((3, 1, 64), numpy.float32):
    if not numpy.allclose(app.run(frame), reference.run(frame), atol=1e-5):
        sys.exit(3)
