# Compilation succeeds and nothing fails, but the model runs entirely on the CPU. The DSP does not support float
# tensors. The GPU would be fast, but it reports that it is slower than the CPU, and Android trusts that. The model
# runs on nnapi-reference, which is slower than the framework's own kernels would have been.
#
# A test can catch this with `expect: {cpu_operations: 0}`.
cpu: {latency: {compute: 10 GFLOPS}}
devices:
  - {name: dsp, profile: phone-dsp}
  - {name: gpu, profile: phone-gpu, performance: 1.1}
  - {name: own-kernels, profile: phone-cpu, performance: 2}   # Represents the app with NNAPI turned off

models:
  classifier: {builtin: mobilenet_v1, width: 0.5, size: 160}

workload:
  - {name: automatic, count: 100, expect: {cpu_operations: 31, fallbacks: 0, mean: "> 15ms"}}
  - {name: nnapi-off, count: 100, devices: [own-kernels], expect: {mean: "< 5ms"}}
  - {name: gpu-by-name, count: 100, devices: [gpu], expect: {mean: "< 5ms"}}
