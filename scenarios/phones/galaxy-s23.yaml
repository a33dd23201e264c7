description: Samsung Galaxy S23, a 2023 flagship with a Snapdragon 8 Gen 2
source: Each `basis` says which numbers are fitted, published or guessed. The support rules are guesses.

cpu:
  description: TFLite with XNNPACK, on one fast core
  profile: galaxy-s23-cpu
  slots: 4
  latency:
    prepare_per_operation: 40us
    prepare_weights: 1.5 GB/s
  power: {active: 7 W, idle: 100 mW}
  basis:
    default: guessed

devices:
  - name: npu
    description: Hexagon NPU under QNN
    profile: galaxy-s23-npu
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
    power: {active: 2.5 W, idle: 20 mW}
    basis:
      default: guessed
      latency.prepare: {guessed: "Of the order of https://ai.google.dev/edge/litert/next/npu"}

  - name: gpu
    description: Adreno 740 under TFLite's GPU delegate
    profile: galaxy-s23-gpu
    type: gpu
    access: direct
    supports:
      except:
        - {type: [int16, uint16, float64]}
        - {unknown_shape: true}
        - {operation: [IF, WHILE, Scan, NonZero, RFFT2D, NonMaxSuppression]}
    latency:
      prepare: 500ms
      prepare_per_operation: 3ms
      prepare_from_cache: 100ms
    power: {active: 5 W, idle: 30 mW}
    basis:
      default: guessed

memory_bandwidth: 52 GB/s
base_power: 600 mW  # The screen and the radios.
battery: 3900 mAh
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
