# On one NPU, 5 executions in 1,000 stall until a watchdog resets it, which shows in the tail latency but not in the
# median. The other NPU has no watchdog, so one call never returns, and a second app waits behind it for ever.
devices:
  - {name: guarded, profile: edge-npu, supports: {also: [SOFTMAX]}, watchdog: {after: 20s, reset: 2s}}
  - {name: unguarded, profile: edge-npu, supports: {also: [SOFTMAX]}, honours_deadlines: false}

faults:
  - {name: stall, device: guarded, every: 200, hang: forever}
  - {name: freeze, device: unguarded, nth: 50, hang: forever}

models:
  classifier: {builtin: mobilenet_v1, width: 0.25, size: 128, type: quant8_asymm}

workload:
  - {name: stalling, devices: [guarded], count: 1000, on_error: {retry: 1}, expect: {retries: 5, p50: "< 2ms", max: "> 20s"}}
  - {name: frozen, devices: [unguarded], count: 100, timeout: 100ms, expect: {stuck: "> 0"}}
  - {name: bystander, devices: [unguarded], start: 1s, expect: {stuck: 1}}
