# A burst keeps the connection to the driver open between executions, so each execution costs `burst_dispatch` instead
# of `dispatch`. That matters for a small model, whose call overhead is as large as its compute time.
devices:
  - {name: npu, profile: edge-npu, supports: {also: [SOFTMAX]}}

models:
  keywords: {builtin: mobilenet_v1, width: 0.25, size: 64, type: quant8_asymm}

workload:
  - {name: plain, count: 1000, expect: {mean: "> 650us"}}
  - {name: burst, count: 1000, mode: burst, start: 1s, expect: {mean: "< 500us"}}
