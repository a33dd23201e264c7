# The model is fast when a benchmark runs it back to back, and slow when it waits for a microphone. The device goes to
# sleep between two audio frames, so each frame has to wake it up.
#
# The device stays awake with --set workload.microphone.every=10ms
devices:
  - name: npu
    profile: edge-npu
    latency: {wake_up: {after_idle: 20ms, takes: 6ms}}

models:
  keywords: {builtin: mobilenet_v1, width: 0.25, size: 64, type: quant8_asymm}

workload:
  - {name: benchmark, count: 200, expect: {p50: "< 1ms"}}
  - {name: microphone, count: 200, every: 100ms, start: 1s, expect: {p50: "> 6ms"}}
