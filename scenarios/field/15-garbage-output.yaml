# Every call succeeds, but after ten minutes the NPU's results turn into noise. No error code tells the app.
devices:
  - {name: npu, profile: edge-npu}

faults:
  - {device: npu, call: execute, from: 10 min, corrupt: noise}

models:
  classifier: {builtin: mobilenet_v1, width: 0.25, size: 64, type: quant8_asymm}

workload:
  - {name: camera, count: 660, every: 1s, expect: {ok: 600, wrong: 60, failed: 0}}
