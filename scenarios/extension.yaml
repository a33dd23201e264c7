# An operation from a vendor extension, which only that vendor's DSP can run. nnemu does not know what it computes, so
# the run simulates only timing.
values: never

devices:
  - name: dsp
    latency: {dispatch: 150us}
    supports: {operations: []}
    extensions:
      - {name: com.example.fft, operations: {0: 800us}}

models:
  spectrum:
    inputs: {audio: {type: float32, shape: [1, 512]}}
    tensors: {bins: {type: float32, shape: [1, 257]}}
    operations:
      - {extension: com.example.fft, op: 0, inputs: [audio], outputs: [bins]}
      - {op: ABS, inputs: [bins], outputs: [levels]}
    outputs: [levels]

workload:
  - {name: microphone, count: 100, every: 32ms, expect: {steps: 2, mean: "< 1ms"}}
