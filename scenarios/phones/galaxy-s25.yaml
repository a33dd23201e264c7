description: Samsung Galaxy S25, a 2025 flagship with a Snapdragon 8 Elite
source: Each `basis` says which numbers are fitted, published or guessed. The support rules are guesses.

cpu:
  description: TFLite with XNNPACK, on one fast core
  profile: galaxy-s23-cpu
  slots: 4
  latency:
    speedup: 1.55
    accuracy: {low: 0.4, high: 2.5, precisions: []}
    prepare_per_operation: 40us
    prepare_weights: 1.5 GB/s
  power: {active: 9 W, idle: 100 mW}
  basis:
    default: guessed
    latency: {guessed: "No measurement was found, so it is scaled from galaxy-s23-cpu."}

devices:
  - name: npu
    description: Hexagon NPU under QNN
    profile: galaxy-s25-npu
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
    power: {active: 2.8 W, idle: 20 mW}
    basis:
      default: guessed
      latency.prepare: {guessed: "Of the order of https://ai.google.dev/edge/litert/next/npu"}

  - name: gpu
    description: Adreno 830 under TFLite's GPU delegate
    profile: galaxy-s23-gpu
    type: gpu
    access: direct
    supports:
      except:
        - {type: [int16, uint16, float64]}
        - {unknown_shape: true}
        - {operation: [IF, WHILE, Scan, NonZero, RFFT2D, NonMaxSuppression]}
    latency:
      speedup: 1.8
      accuracy: {low: 0.4, high: 2.5, precisions: []}
      prepare: 500ms
      prepare_per_operation: 3ms
      prepare_from_cache: 100ms
    power: {active: 6 W, idle: 30 mW}
    basis:
      default: guessed
      latency: {guessed: "No measurement was found, so it is scaled from galaxy-s23-gpu."}

memory_bandwidth: 68 GB/s
base_power: 600 mW  # The screen and the radios.
battery: 15.06 Wh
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
    published: "https://www.mytechnewsindia.com/2024/06/samsungs-compact-flagship-aka-galaxy-s25-battery-details-leaked-online.html"
  thermal.throttle.above:
    guessed: "These are the Pixel 8's thresholds."
