# Two models that take 2.2 ms and 2.6 ms separately take 26 ms together. Their weights do not both fit in the Edge
# TPU's memory, so each evicts the other's, and each also waits while the other reloads.
#
# Both fit with --set "devices.tpu.weight_memory.size=8 MiB"
devices:
  - {name: tpu, profile: edge-tpu}

models:
  v1: {builtin: mobilenet_v1, type: quant8_asymm}
  v2: {builtin: mobilenet_v2, type: quant8_asymm}

workload:
  - {name: v1-alone, model: v1, count: 30, every: 33ms, expect: {p50: "< 2.3ms"}}
  - {name: v2-alone, model: v2, count: 30, every: 33ms, start: 1s, expect: {p50: "< 2.6ms"}}
  - {name: v1-shared, model: v1, count: 100, every: 33ms, start: 2s, deadline: 16ms}
  - {name: v2-shared, model: v2, count: 100, every: 33ms, start: 2s, deadline: 16ms, expect: {p50: "> 25ms", late: 100}}
