# The accelerated model is slower than the CPU. The DSP supports 56 of the 66 operations, but not the ADD that ends
# each residual block. The model is split into 21 steps, and every return to the DSP costs a call and a transfer.
#
# To fix it: --set devices.dsp.supports.except=[]
cpu: {profile: phone-cpu}
devices:
  - name: dsp
    profile: phone-dsp
    supports: {except: [ADD]}
    latency: {transfer: 1 GB/s}

models:
  classifier: {builtin: mobilenet_v2, type: quant8_asymm}

workload:
  - {name: accelerated, count: 100, expect: {steps: 21, mean: "> 15ms"}}
  - {name: cpu-only, count: 100, devices: [cpu], start: 20s, expect: {mean: "< 10ms"}}
