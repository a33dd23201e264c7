#!/usr/bin/env python3
"""Rewrites the outputs in operators.txt. It needs the packages onnx and onnxruntime, which the tests do not."""
import math
import re
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx.reference import ReferenceEvaluator

CASES = Path(__file__).with_name("operators.txt")


def make_array(position: int, element: str, sizes: str, rest: str) -> np.ndarray:
    """Gives the same numbers as generated_number() in onnx_model.cpp."""
    shape = [int(size) for size in sizes.split(",") if size]
    steps = (np.arange(math.prod(shape)) * 37 + position * 11 + 5) % 23
    if rest.startswith("="):
        numbers = np.array([float(number) for number in rest[1:].split(",")])
    elif element == "float":
        numbers = (steps + 1) / 24 if rest == "+" else (steps - 11) / 8 + 0.03
    else:
        numbers = {"uint8": steps * 11, "bool": steps % 2}.get(element, steps - 11)
    return numbers.astype("float32" if element == "float" else element).reshape(shape)


def run(case: str) -> list[np.ndarray]:
    opset, inputs, nodes = (part.strip() for part in case.split("|"))
    graph = onnx.parser.parse_graph(f"main () => () {{ {nodes} }}")
    feeds = {}
    for position, (name, *spec) in enumerate(re.findall(r"(\w+):(\w+)\[(.*?)\](\S*)", inputs)):
        array = make_array(position, *spec)
        if name[0].isupper():
            graph.initializer.append(onnx.numpy_helper.from_array(array, name))
        else:
            element = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
            graph.input.append(onnx.helper.make_tensor_value_info(name, element, array.shape))
            feeds[name] = array
    for name in (name for node in graph.node for name in node.output if name.startswith("y")):
        graph.output.add().name = name
    opsets = [onnx.helper.make_opsetid("", int(opset)), onnx.helper.make_opsetid("com.microsoft", 1)]
    model = onnx.helper.make_model(graph, opset_imports=opsets, ir_version=10)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)
    except Exception as error:  # ONNX Runtime lacks the newest opset and a few attributes.
        print(f"The reference evaluator runs {nodes[:60]}: {str(error)[:200]}")
        return ReferenceEvaluator(model).run(None, feeds)


lines = []
for line in CASES.read_text().splitlines():
    if not line.startswith(" "):
        lines.append(line)
    for array in run(line) if line[:1].isdigit() else []:
        numbers = ",".join(f"{number:.6g}" for number in array.astype(float).flat)
        lines.append(f"  {array.dtype}[{','.join(map(str, array.shape))}]={numbers}")
CASES.write_text("\n".join(lines) + "\n")
