# Two devices run the same 8-bit model and disagree with the reference. Neither is faulty: they only round differently
# when they requantise a sum. An error of one quantisation step in an early layer grows in the later layers.
devices:
  - {name: rounds-once, numerics: {rounding: single}}
  - {name: truncates, numerics: {rounding: truncate}}

models:
  classifier: {builtin: mobilenet_v1, width: 0.25, size: 128, type: quant8_asymm}

x-app: &app {count: 10, tolerance: {relative: 0, steps: 2}}
workload:
  - {<<: *app, name: slight, devices: [rounds-once], expect: {wrong: ">= 3"}}
  - {<<: *app, name: marked, devices: [truncates], expect: {wrong: ">= 3"}}
