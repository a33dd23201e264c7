description: Google Pixel 6, a 2021 flagship with the first Tensor chip
source: Each `basis` says which numbers are fitted, published or guessed. The support rules are guesses.

cpu:
  description: TFLite with XNNPACK, on one big core
  profile: pixel-6-cpu
  slots: 2
  latency:
    prepare_per_operation: 40us
    prepare_weights: 1.5 GB/s
  power: {active: 2.07 W, idle: 112 mW}
  basis:
    default: guessed
    power:
      published: >-
        254 mA for each of two big cores and 29 mA when idle, at 3.85 V. From power_profile.xml in
        https://github.com/LineageOS/android_device_google_raviole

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
      speedup: 0.6
      accuracy: {low: 0.4, high: 2.5, precisions: []}
      prepare: 500ms
      prepare_per_operation: 3ms
      prepare_weights: 80 MB/s
      prepare_from_cache: 200ms
    power: {active: 2 W, idle: 20 mW}
    basis:
      default: guessed
      latency: {guessed: "No measurement was found, so it is scaled from pixel-8-npu."}
      latency.prepare: {guessed: "Of the order of https://ai.google.dev/edge/litert/next/npu"}

  - name: gpu
    description: Mali-G78 under TFLite's GPU delegate
    profile: galaxy-s23-gpu
    type: gpu
    access: direct
    supports:
      except:
        - {type: [int16, uint16, float64]}
        - {unknown_shape: true}
        - {operation: [IF, WHILE, Scan, NonZero, RFFT2D, NonMaxSuppression]}
    latency:
      speedup: 0.5
      accuracy: {low: 0.4, high: 2.5, precisions: []}
      prepare: 500ms
      prepare_per_operation: 3ms
      prepare_from_cache: 100ms
    power: {active: 4.5 W, idle: 30 mW}
    basis:
      default: guessed
      latency: {guessed: "No measurement was found, so it is scaled from galaxy-s23-gpu."}

memory_bandwidth: 40 GB/s
base_power: 600 mW  # The screen and the radios.
battery: 4614 mAh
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
  battery:
    published: "power_profile.xml in https://github.com/LineageOS/android_device_google_raviole"
  thermal.throttle.above:
    published: "thermal_info_config in https://github.com/LineageOS/android_device_google_raviole"
