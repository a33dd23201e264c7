# A normalisation adds up 4,096 squares. The sum exceeds 65504, the largest float16 value, and every output is wrong.
# This happens only if the model is relaxed, which allows the GPU to compute in float16.
#
# To fix it: --set devices.gpu.numerics.keep_float32=[REDUCE_SUM,SQRT]
devices:
  - {name: gpu, profile: phone-gpu}

models:
  normalise:
    inputs: {x: {type: float32, shape: [1, 4096]}}
    operations:
      - {op: MUL, inputs: [x, [10.0], 0], outputs: [features]}
      - {op: MUL, inputs: [features, features, 0], outputs: [squares]}
      - {op: REDUCE_SUM, inputs: [squares, [1], true], outputs: [energy]}
      - {op: SQRT, inputs: [energy], outputs: [length]}
      - {op: DIV, inputs: [features, length, 0], outputs: [unit]}
    outputs: [unit]

workload:
  - {name: relaxed, relaxed: true, count: 10, expect: {wrong: ">= 3"}}
  - {name: strict, count: 10, start: 1s, expect: {ok: 10}}
