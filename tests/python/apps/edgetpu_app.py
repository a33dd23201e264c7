"""An app for a Coral Edge TPU, which knows nothing of nnemu."""

import sys

import tensorflow as tf

delegate = tf.lite.experimental.load_delegate("libedgetpu.so.1", {"device": "usb:0"})
interpreter = tf.lite.Interpreter(sys.argv[1], experimental_delegates=[delegate])
interpreter.allocate_tensors()
for _ in range(2):
    interpreter.invoke()
