# The NPU supports an operation only up to a size limit. At 224 pixels it runs every convolution. At 320 pixels the
# largest tensors exceed the limit, so twice the work takes many times as long.
cpu: {latency: {compute: 8 GOPS}}
devices:
  - name: npu
    profile: edge-npu
    supports:
      operations: all
      except: [{bytes: "> 1.25 MiB"}]

models:
  small: {builtin: mobilenet_v2, size: 224, type: quant8_asymm}
  large: {builtin: mobilenet_v2, size: 320, type: quant8_asymm}

workload:
  - {name: 224px, model: small, count: 100, expect: {cpu_operations: 0, mean: "< 4ms"}}
  - {name: 320px, model: large, count: 100, start: 2s, expect: {cpu_operations: "> 0", mean: "> 12ms"}}
