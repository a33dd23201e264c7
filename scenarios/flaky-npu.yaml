# A camera app runs on an NPU with an unreliable driver. No frame is lost, because NNAPI falls back to the CPU without
# telling the app. After the crash, however, every frame takes ten times as long, although the driver restarts within
# half a second. Only the app that starts later uses the NPU again.
#
# Try --seed 2, or --set faults.crash.times=0 to turn the crash off.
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
