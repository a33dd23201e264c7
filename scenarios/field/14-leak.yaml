# An app creates and destroys its model for every picture. The driver leaks a handle and some memory each time, so
# after about a thousand cycles no model can be compiled any more.
devices:
  - name: npu
    profile: edge-npu
    supports: {also: [SOFTMAX]}
    resources:
      handles: 1024
      memory: 512 MiB
      leaks: {prepare: {handles: 1, memory: 64 KiB}}

models:
  classifier: {builtin: mobilenet_v1, width: 0.25, size: 32, type: quant8_asymm}

workload:
  - {name: gallery, devices: [npu], count: 1100, restart_every: 1, expect: {ok: "> 1000", failed: "> 50"}}
