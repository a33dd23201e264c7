# Exercises most features of the runtime, to test nnemu itself:
#
#   nnemu explore scenarios/stress.yaml --invent-faults --targets npu,gpu,dsp,old,cpu --runs 100000
#
# The streams accept any outcome, so any failure that this search finds is a bug in nnemu.
name: stress
seed: 1

cpu: {slots: 2, latency: {per_operation: 300us}}

devices:
  - name: npu
    supports: {operations: [ADD, MUL, RELU, RESHAPE]}
    performance: {default: {time: 0.1, power: 0.3}}
    latency:
      prepare: 2ms
      prepare_from_cache: 200us
      dispatch: {exponential: {mean: 50us}}
      transfer: 1 GB/s
      per_operation: 100us
      wake_up: {after_idle: 2ms, takes: 300us}
    queue: 4
    watchdog: {after: 20ms, reset: 5ms}
    heat: {time_constant: 10ms, throttle: [{above: 0.5, slowdown: 2}]}
    resources: {handles: 64, leaks: {prepare: {handles: 1}}}
  - name: gpu
    type: gpu
    supports: {except: [{operation: TANH}, {operation: LOGISTIC}, {operation: RELU}]}
    performance: {default: {time: 0.4, power: 0.1}, if: {time: 0.4, power: 0.1}, while: {time: 0.4, power: 0.1}}
    latency: {prepare: 1ms, compile_at: first_execution, dispatch: 100us, per_operation: 100us}
    slots: 2
    caching: checks_model
  - name: dsp
    feature_level: 3
    supports: {operations: [TANH]}
    latency: {prepare: 1ms, dispatch: 100us, per_operation: 100us}
    numerics: {float: float16}
  - name: old
    feature_level: 1
    supports: {operations: [LOGISTIC]}
    latency: {per_operation: 100us}

models:
  small:
    inputs: {x: &row {type: float32, shape: [1, 4]}}
    operations:
      - {op: ADD, inputs: [x, x, 0], outputs: [doubled]}
      - {op: MUL, inputs: [doubled, x, 0], outputs: [y]}
    outputs: [y]
  split:
    inputs: {x: *row}
    operations:
      - {op: ADD, inputs: [x, x, 0], outputs: [a]}
      - {op: LOGISTIC, inputs: [a], outputs: [b]}
      - {op: SUB, inputs: [a, b, 0], outputs: [c]}
      - {op: RELU, inputs: [c], outputs: [y]}
    outputs: [y, b]
  rounded:
    inputs: {x: *row}
    operations:
      - {op: TANH, inputs: [x], outputs: [a]}
      - {op: MUL, inputs: [a, x, 0], outputs: [y]}
    outputs: [y]
  reshaped:
    inputs: {x: *row, shape: {type: int32, shape: [2]}}
    tensors: {square: &open {type: float32, shape: [0, 0]}, less: *open, y: *open}
    operations:
      - {op: RESHAPE, inputs: [x, shape], outputs: [square]}
      - {op: NEG, inputs: [square], outputs: [less]}
      - {op: ADD, inputs: [less, less, 0], outputs: [y]}
    outputs: [y]
  looped:
    inputs: {x: &one {type: float32, shape: [1]}}
    operations:
      - {op: WHILE, inputs: [is_small, grow, x], outputs: [grown]}
      - {op: LESS, inputs: [x, grown], outputs: [grew]}
      - {op: IF, inputs: [grew, grow, negate, grown], outputs: [y]}
    outputs: [y]
  is_small:
    inputs: {x: *one}
    operations: [{op: LESS, inputs: [x, [10]], outputs: [y]}]
    outputs: [y]
  grow:
    inputs: {x: *one}
    operations:
      - {op: RELU, inputs: [x], outputs: [kept]}
      - {op: ADD, inputs: [kept, x, 0], outputs: [y]}
    outputs: [y]
  negate:
    inputs: {x: *one}
    operations: [{op: NEG, inputs: [x], outputs: [y]}]
    outputs: [y]

workload:
  - name: camera
    model: split
    count: 4
    every: 1ms
    mode: fenced
    priority: high
    expect: &anything {failed: ">= 0", wrong: ">= 0", stuck: ">= 0"}
  - name: tracker
    model: small
    mode: fenced
    after: camera
    memory: device
    on_error: {retry: 1, recompile: true}
    expect: *anything
  - name: voice
    model: small
    count: 4
    mode: burst
    devices: [npu]
    timeout: 10ms
    cache: true
    restart_every: 2
    on_error: {retry: 2, backoff: 1ms, devices: [gpu]}
    expect: *anything
  - name: gallery
    model: rounded
    count: 4
    every: {exponential: {mean: 500us}}
    mode: async
    priority: low
    memory: device
    cache: true
    on_error: {retry: 1, backoff: 2ms, recompile: true}
    expect: *anything
  - name: search
    model: looped
    count: 2
    inputs: [[3]]
    loop_timeout: 30ms
    expect: *anything
  - name: layout
    model: reshaped
    count: 2
    inputs: [[1, 2, 3, 4], [2, 2]]
    expect: *anything
