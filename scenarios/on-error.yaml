# Five apps get the same errors: a temporary failure at 1 s, and a crash at 2 s after which the driver restarts in 300
# ms. The apps differ only in how they handle an error.
cpu: {slots: 5, latency: {compute: 2 GOPS}}
devices:
  - {name: npu, profile: edge-npu, supports: {also: [SOFTMAX]}, slots: 5}

faults:
  - {name: glitch, from: 1s, until: 1050ms, fail: RESOURCE_EXHAUSTED_TRANSIENT}
  - {name: crash, from: 2s, times: 1, crash: {restart: 300ms}}

models:
  classifier: {builtin: mobilenet_v1, width: 0.25, size: 128, type: quant8_asymm}

x-app: &app {count: 100, every: 50ms}
x-named: &named {<<: *app, devices: [npu]}
workload:
  - {<<: *app, name: leaves-it-to-nnapi, expect: {failed: 0, fallbacks: "> 50"}}
  - {<<: *named, name: gives-up, expect: {failed: "> 50"}}
  - {<<: *named, name: retries, on_error: {retry: 2, backoff: 20ms}, expect: {failed: "> 50"}}
  - {<<: *named, name: recompiles, on_error: {retry: 5, backoff: 100ms, recompile: true}, expect: {p50: "< 2ms"}}
  - {<<: *named, name: moves-to-cpu, on_error: {retry: 1, devices: [cpu]}, expect: {p50: "> 10ms"}}
