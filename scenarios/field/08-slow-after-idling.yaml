# Fast in a benchmark's tight loop, and slow when a microphone sets the pace. The device goes to sleep
# between two pieces of audio, so each one has to wake it.
#
# It stays awake with --set workload.microphone.every=10ms
devices:
  - name: npu
    profile: edge-npu
    latency: {wake_up: {after_idle: 20ms, takes: 6ms}}

models:
  keywords: {builtin: mobilenet_v1, width: 0.25, size: 64, type: quant8_asymm}

workload:
  - {name: benchmark, count: 200, expect: {p50: "< 1ms"}}
  - {name: microphone, count: 200, every: 100ms, start: 1s, expect: {p50: "> 6ms"}}
