# A pipeline over two devices. Both stages of a frame are launched at once, and the second waits on the fence of the
# first. If that fence fails, the second stage fails too, because there is no fallback after a launch.
devices:
  - {name: gpu, profile: phone-gpu}
  - {name: npu, profile: edge-npu, supports: {also: [SOFTMAX]}}

faults:
  - {device: gpu, call: fence, nth: 40, fail: GENERAL_FAILURE}

models:
  denoiser: {builtin: mobilenet_v1, width: 0.25, size: 128}
  classifier: {builtin: mobilenet_v1, width: 0.25, size: 128, type: quant8_asymm}

workload:
  - {name: denoise, model: denoiser, mode: fenced, count: 100, every: 33ms, expect: {failed: 1}}
  - {name: classify, model: classifier, mode: fenced, after: denoise, expect: {failed: 1, p50: "< 4ms"}}
