"""Writes net.onnx, and records ONNX Runtime's profile of it as net.json. Run it in this folder."""

import os

import numpy
import onnx
import onnx.parser
import onnxruntime

# Only some nodes are given a name, so that the profile has both kinds.
NETWORK = """
<ir_version: 9, opset_import: ["" : 17]>
net (float[1, 16, H, W] x, bool flag) => (float[1, 16] y) {
    root = Constant<value = float {1.4142135}>()
    one = Constant<value = float {1}>()
    half = Constant<value = float {0.5}>()
    a = Conv<pads = [1, 1, 1, 1]>(x, w1)
    b = BatchNormalization(a, v, v, v, v)
    c = Relu(b)
    d = Conv(c, w2)
    e = Add(d, c)
    f = Relu(e)
    g = HardSwish(f)
    h = GlobalAveragePool(g)
    i = Flatten(h)
    j = MatMul(i, w3)
    k = Add(j, v)
    l = Div(k, root)
    m = Erf(l)
    n = Add(m, one)
    o = Mul(k, n)
    p = Mul(o, half)
    y = If(flag) <
        then_branch = yes () => (float[1, 16] r) { q = Exp(p) r = Neg(q) },
        else_branch = no () => (float[1, 16] s) { s = Abs(p) }
    >
}
"""
WEIGHTS = {"w1": (16, 16, 3, 3), "w2": (16, 16, 1, 1), "w3": (16, 16), "v": (16,)}

model = onnx.parser.parse_model(NETWORK)
for node in model.graph.node:
    if node.op_type in ("Conv", "MatMul"):
        node.name = f"layer_{node.output[0]}"
for name, shape in WEIGHTS.items():
    model.graph.initializer.append(onnx.numpy_helper.from_array(numpy.full(shape, 0.01, numpy.float32), name))
onnx.save(model, "net.onnx")

options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
options.enable_profiling = True
session = onnxruntime.InferenceSession("net.onnx", options)
for _ in range(6):
    session.run(None, {"x": numpy.ones((1, 16, 48, 48), numpy.float32), "flag": numpy.array(True)})
os.replace(session.end_profiling(), "net.json")
