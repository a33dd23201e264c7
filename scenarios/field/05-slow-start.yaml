# The NPU is several times faster than the CPU, but its first result takes seconds. Its compile time grows with the
# model, and the driver defers it until the first execution, so set-up appears to be fast.
#
# With --set devices.npu.latency.compile_at=prepare, the same time is spent during set-up.
cpu: {profile: phone-cpu}
devices:
  - name: npu
    profile: edge-npu
    supports: {also: [SOFTMAX]}
    latency: {compile_at: first_execution, prepare_per_operation: 10ms, prepare_weights: 3 MB/s}

models:
  classifier: {builtin: mobilenet_v2, type: quant8_asymm}

workload:
  - {name: accelerated, count: 100, expect: {first_result: "> 1.5s", p50: "< 4ms"}}
  - {name: cpu-only, count: 100, devices: [cpu], expect: {first_result: "< 15ms"}}
