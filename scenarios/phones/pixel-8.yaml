description: Google Pixel 8, a 2023 flagship with a Tensor G3
source: Each `basis` says which numbers are fitted, published or guessed. The support rules are guesses.

cpu:
  description: TFLite with XNNPACK, on one fast core
  profile: pixel-6-cpu
  slots: 4
  latency:
    speedup: 1.2
    accuracy: {low: 0.4, high: 2.5, precisions: []}
    prepare_per_operation: 40us
    prepare_weights: 1.5 GB/s
  power: {active: 4.6 W, idle: 100 mW}
  basis:
    default: guessed
    latency: {guessed: "No measurement was found, so it is scaled from pixel-6-cpu."}

devices:
  - name: npu
    description: Edge TPU under TFLite
    profile: pixel-8-npu
    type: accelerator
    access: direct
    supports:
      except:
        - {type: float64}
        - {unknown_shape: true}
        - {operation: [IF, WHILE, Scan, NonZero, RFFT2D, NonMaxSuppression]}
    latency:
      prepare: 500ms
      prepare_per_operation: 3ms
      prepare_weights: 80 MB/s
      prepare_from_cache: 200ms
    power: {active: 2 W, idle: 20 mW}
    basis:
      default: guessed
      latency.prepare: {guessed: "Of the order of https://ai.google.dev/edge/litert/next/npu"}

  - name: gpu
    description: Mali-G715 under TFLite's GPU delegate
    profile: galaxy-s23-gpu
    type: gpu
    access: direct
    supports:
      except:
        - {type: [int16, uint16, float64]}
        - {unknown_shape: true}
        - {operation: [IF, WHILE, Scan, NonZero, RFFT2D, NonMaxSuppression]}
    latency:
      speedup: 0.6
      accuracy: {low: 0.4, high: 2.5, precisions: []}
      prepare: 500ms
      prepare_per_operation: 3ms
      prepare_from_cache: 100ms
    power: {active: 4 W, idle: 30 mW}
    basis:
      default: guessed
      latency: {guessed: "No measurement was found, so it is scaled from galaxy-s23-gpu."}

memory_bandwidth: 48 GB/s
base_power: 600 mW  # The screen and the radios.
battery: 4600 mAh
thermal:  # This is the temperature of the phone's skin.
  resistance: 4.5 C/W
  time_constant: 5 min
  throttle:
    - {above: 39 C, slowdown: 1.15, power: 80%}
    - {above: 43 C, slowdown: 1.6, power: 55%}
    - {above: 45 C, slowdown: 2.1, power: 40%}
    - {above: 46.5 C, slowdown: 3, power: 25%}
basis:
  default: guessed
  thermal.throttle.above:
    published: "thermal_info_config in https://github.com/LineageOS/android_device_google_shusky"
