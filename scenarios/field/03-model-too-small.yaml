# A tiny classifier is much slower on the accelerator than on the CPU, because the overhead of a call outweighs the
# speed-up.
cpu: {profile: phone-cpu}
devices:
  - {name: npu, profile: edge-npu, latency: {weights: 100 GB/s}}

models:
  digits:
    inputs: {image: {type: quant8_asymm, shape: [1, 784], scale: 0.004}}
    constants:
      weights: {type: quant8_asymm, shape: [512, 784], scale: 0.001, values: 1}
      bias: {type: int32, shape: [512], scale: 0.000004, values: 0}
    tensors: {scores: {type: quant8_asymm, shape: [1, 512], scale: 0.004}}
    operations: [{op: FULLY_CONNECTED, inputs: [image, weights, bias, 0], outputs: [scores]}]
    outputs: [scores]

workload:
  - {name: accelerated, count: 1000, expect: {mean: "> 300us"}}
  - {name: cpu-only, count: 1000, devices: [cpu], start: 1s, expect: {mean: "< 100us"}}
