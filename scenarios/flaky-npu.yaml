# A camera app on an NPU whose driver misbehaves. No frame is lost, because NNAPI falls back to the CPU,
# and the app never hears of it. But after the crash every frame is ten times slower, although the driver
# is back within half a second. Only the app that starts later has the NPU again.
#
# Try --seed 2, or --set faults.crash.times=0 to spare the driver.
name: flaky-npu
seed: 7

cpu: {slots: 2, latency: {compute: 20 GFLOPS}}
devices:
  - {name: npu, profile: edge-npu}

faults:
  - {name: glitch, device: npu, call: execute, probability: 1%, fail: GENERAL_FAILURE}
  - {name: crash, device: npu, call: execute, from: 7s, times: 1, crash: {restart: 500ms}}

models:
  classifier: {builtin: mobilenet_v2, type: quant8_asymm}

workload:
  - name: camera
    model: classifier
    count: 300
    every: 33ms
    deadline: 16ms
    expect: {p50: "< 5ms", p99: "< 33ms"}
  - name: gallery
    model: classifier
    start: 8s
    count: 50
    expect: {p50: "< 5ms"}
