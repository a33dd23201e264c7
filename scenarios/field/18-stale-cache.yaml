# An app update replaces the model but keeps its cache token. The driver trusts the token, and runs the old model.
#
# A driver that checks detects this: --set devices.npu.caching=checks_model --set workload.after-update.expect=
devices:
  - {name: npu, caching: trusts_token, latency: {prepare: 800ms, prepare_from_cache: 20ms}}

models:
  version-1:
    inputs: &inputs {x: {type: float32, shape: [1, 4]}}
    operations: [{op: MUL, inputs: [x, [2.0], 0], outputs: [y]}]
    outputs: [y]
  version-2:
    inputs: *inputs
    operations: [{op: MUL, inputs: [x, [3.0], 0], outputs: [y]}]
    outputs: [y]

workload:
  - {name: before-update, model: version-1, cache: denoiser, count: 10}
  - {name: after-update, model: version-2, cache: denoiser, count: 10, start: 60s, expect: {wrong: 10}}
