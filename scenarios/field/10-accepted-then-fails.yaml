# The GPU reports that it supports every operation, and then fails to compile a strided depthwise convolution. With
# automatic selection, NNAPI silently moves the whole model to the CPU. An app that named the GPU gets the error.
devices:
  - {name: gpu, profile: phone-gpu}

faults:
  - device: gpu
    call: prepare
    matching: {operation: DEPTHWISE_CONV_2D, parameters: {stride_w: 2}}
    fail: GENERAL_FAILURE

models:
  detector: {builtin: mobilenet_v1, width: 0.5, size: 160}

workload:
  - {name: automatic, count: 100, expect: {ok: 100, cpu_operations: 31}}
  - {name: gpu-by-name, count: 100, devices: [gpu], expect: {failed: 100}}
