# Set-up succeeds and nothing fails, yet the model never leaves the CPU. The DSP refuses float tensors. The GPU
# would be fast, but claims to be slower than the CPU, and Android believes it. What runs is nnapi-reference,
# which is slower than the framework's own kernels would have been.
#
# A test catches this with `expect: {cpu_operations: 0}`.
cpu: {latency: {compute: 10 GFLOPS}}
devices:
  - {name: dsp, profile: phone-dsp}
  - {name: gpu, profile: phone-gpu, performance: 1.1}
  - {name: own-kernels, profile: phone-cpu, performance: 2}   # Stands for the app with NNAPI turned off

models:
  classifier: {builtin: mobilenet_v1, width: 0.5, size: 160}

workload:
  - {name: automatic, count: 100, expect: {cpu_operations: 31, fallbacks: 0, mean: "> 15ms"}}
  - {name: nnapi-off, count: 100, devices: [own-kernels], expect: {mean: "< 5ms"}}
  - {name: gpu-by-name, count: 100, devices: [gpu], expect: {mean: "< 5ms"}}
