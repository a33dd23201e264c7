# `deadline` only counts the executions that are late. `timeout` is NNAPI's own limit, at which the driver abandons
# the work. Both apps share the NPU with a long job, which is never pre-empted, whatever their priority.
devices:
  - {name: npu, slots: 1, latency: {operations: {ADD: 2ms, MUL: 40ms}}}

x-tensor: &tensor {x: {type: float32, shape: [16]}}
models:
  short: {inputs: *tensor, operations: [{op: ADD, inputs: [x, x, 0], outputs: [y]}], outputs: [y]}
  long: {inputs: *tensor, operations: [{op: MUL, inputs: [x, x, 0], outputs: [y]}], outputs: [y]}

x-app: &app {model: short, devices: [npu], priority: high, count: 100, every: 50ms, start: 5ms}
workload:
  - {name: indexer, model: long, priority: low, count: 10, every: 500ms}
  - {<<: *app, name: waits, deadline: 10ms, expect: {late: 10, failed: 0}}
  - {<<: *app, name: gives-up, timeout: 10ms, expect: {failed: 10, max: "<= 10ms"}}
