# A WHILE loop doubles a number until it reaches 1,000. The NPU does not support WHILE, so the runtime interprets the
# loop and calls the NPU in every iteration. Starting from 0, the loop never ends, and `loop_timeout` stops it.
devices:
  - {name: npu, supports: {operations: [MUL]}, latency: {dispatch: 200us}}

x-number: &number {x: {type: float32, shape: [1]}}
models:
  main:
    inputs: *number
    operations: [{op: WHILE, inputs: [is_small, double, x], outputs: [y]}]
    outputs: [y]
  is_small:
    inputs: *number
    operations: [{op: LESS, inputs: [x, [1000.0]], outputs: [y]}]
    outputs: [y]
  double:
    inputs: *number
    operations: [{op: MUL, inputs: [x, [2.0], 0], outputs: [y]}]
    outputs: [y]

workload:
  - {name: ten-rounds, model: main, inputs: [[1]], expect: {mean: [">= 2ms", "< 2.1ms"]}}
  - {name: endless, model: main, inputs: [[0]], loop_timeout: 50ms, start: 1s, expect: {failed: 1}}
