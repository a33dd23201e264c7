"""An NNAPI program in Python, which computes a RELU on the first device. It has no fallback."""

import ctypes
from contextlib import ExitStack


class OperandType(ctypes.Structure):
    _fields_ = [
        ("type", ctypes.c_int32),
        ("rank", ctypes.c_uint32),
        ("dimensions", ctypes.POINTER(ctypes.c_uint32)),
        ("scale", ctypes.c_float),
        ("zero_point", ctypes.c_int32),
    ]


TENSOR_FLOAT32 = 3
RELU = 19


def call(name, *arguments):
    status = getattr(ctypes.CDLL("libneuralnetworks.so"), "ANeuralNetworks" + name)(*arguments)
    if status != 0 and not name.endswith("_free"):
        raise RuntimeError(f"{name} returned {status}")


def relu(values):
    with ExitStack() as frees:

        def create(kind, function, *arguments):
            handle = ctypes.c_void_p()
            call(f"{kind}_{function}", *arguments, ctypes.byref(handle))
            frees.callback(call, f"{kind}_free", handle)
            return handle

        model = create("Model", "create")
        tensor = OperandType(TENSOR_FLOAT32, 1, (ctypes.c_uint32 * 1)(len(values)))
        for _ in range(2):
            call("Model_addOperand", model, ctypes.byref(tensor))
        inputs, outputs = (ctypes.c_uint32 * 1)(0), (ctypes.c_uint32 * 1)(1)
        call("Model_addOperation", model, RELU, 1, inputs, 1, outputs)
        call("Model_identifyInputsAndOutputs", model, 1, inputs, 1, outputs)
        call("Model_finish", model)
        device = ctypes.c_void_p()
        call("_getDevice", 0, ctypes.byref(device))
        compilation = create("Compilation", "createForDevices", model, ctypes.byref(device), 1)
        call("Compilation_finish", compilation)
        execution = create("Execution", "create", compilation)
        given, result = (ctypes.c_float * len(values))(*values), (ctypes.c_float * len(values))()
        call("Execution_setInput", execution, 0, None, given, ctypes.c_size_t(ctypes.sizeof(given)))
        call("Execution_setOutput", execution, 0, None, result, ctypes.c_size_t(ctypes.sizeof(result)))
        call("Execution_compute", execution)
        return list(result)


if __name__ == "__main__":
    print(relu([-1, 2]))
