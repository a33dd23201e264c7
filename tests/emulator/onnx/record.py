#!/usr/bin/env python3
"""Rewrites the recorded lines of operators.txt and optimizations.txt.

It needs the packages onnx and onnxruntime, which the tests do not.
"""
import math
import re
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx.reference import ReferenceEvaluator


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


def make_model(case: str) -> tuple[onnx.ModelProto, dict[str, np.ndarray]]:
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
    return onnx.helper.make_model(graph, opset_imports=opsets, ir_version=10), feeds


def run(case: str) -> list[np.ndarray]:
    model, feeds = make_model(case)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)
    except Exception as error:  # ONNX Runtime lacks the newest opset and a few attributes.
        print(f"The reference evaluator runs {case[:80]}: {str(error)[:200]}")
        return ReferenceEvaluator(model).run(None, feeds)


def output_lines(case: str) -> list[str]:
    lines = []
    for array in run(case):
        numbers = ",".join(f"{number:.6g}" for number in array.astype(float).flat)
        lines.append(f"{array.dtype}[{','.join(map(str, array.shape))}]={numbers}")
    return lines


def remaining_operators(case: str) -> list[str]:
    """Leaves out the Reshape nodes that ONNX Runtime puts around a Gemm of rank 3 or more, as nnemu does."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.log_severity_level = 4
    with tempfile.TemporaryDirectory() as folder:
        options.optimized_model_filepath = f"{folder}/optimized.onnx"
        onnxruntime.InferenceSession(make_model(case)[0].SerializeToString(), options)
        nodes = onnx.load(options.optimized_model_filepath).graph.node
    return [" ".join(sorted(node.op_type for node in nodes if not node.name.startswith("gemm_")))]


def rewrite(name: str, record: Callable[[str], list[str]]) -> None:
    file = Path(__file__).with_name(name)
    lines = []
    for line in file.read_text().splitlines():
        if not line.startswith(" "):
            lines.append(line)
        if line[:1].isdigit():
            lines += [f"  {recorded}" for recorded in record(line)]
    file.write_text("\n".join(lines) + "\n")


rewrite("operators.txt", output_lines)
rewrite("optimizations.txt", remaining_operators)
