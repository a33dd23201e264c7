# nnemu 0.1 wrote released.json from this scenario.
name: camera
cpu: {latency: {operations: {ADD: 6ms, MUL: 6ms}}, power: {active: 2 W, idle: 10 mW}}
devices:
  - {name: npu, latency: {operations: {ADD: 1ms, MUL: 1ms}}, power: {active: 1 W, idle: 10 mW}}
models:
  net:
    inputs: {x: {type: float32, shape: [4]}}
    operations: [{op: ADD, inputs: [x, x, 0], outputs: y}, {op: MUL, inputs: [y, x, 0], outputs: z}]
    outputs: z
workload:
  - {name: app, count: 10, every: 20ms, deadline: 15ms}
