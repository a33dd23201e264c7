description: A 2020 mid-range phone with a Snapdragon 765G, which stands in for a budget phone
source: Each `basis` says which numbers are fitted, published or guessed. The support rules are guesses.

cpu:
  description: ncnn on 4 threads
  profile: snapdragon-765g-cpu
  slots: 2
  latency:
    prepare_per_operation: 100us
    prepare_weights: 500 MB/s
  power: {active: 4 W, idle: 60 mW}
  basis:
    default: guessed

devices:
  - name: npu
    description: Hexagon 696 DSP, for 8-bit models
    profile: snapdragon-7-gen-4-npu
    type: accelerator
    access: direct
    supports:
      except:
        - {type: [float32, float16, int16, uint16, float64]}
        - {unknown_shape: true}
        - {operation: [IF, WHILE, Scan, NonZero, RFFT2D, NonMaxSuppression]}
    latency:
      speedup: 0.25
      accuracy: {low: 0.4, high: 2.5, precisions: []}
      prepare: 1s
      prepare_per_operation: 10ms
      prepare_weights: 40 MB/s
      prepare_from_cache: 300ms
    power: {active: 0.9 W, idle: 10 mW}
    basis:
      default: guessed
      latency: {guessed: "No measurement was found, so it is scaled from snapdragon-7-gen-4-npu."}

  - name: gpu
    description: Adreno 620 under ncnn's Vulkan back end
    profile: snapdragon-765g-gpu
    type: gpu
    access: direct
    supports:
      except:
        - {type: [int16, uint16, float64]}
        - {unknown_shape: true}
        - {operation: [IF, WHILE, Scan, NonZero, RFFT2D, NonMaxSuppression]}
    latency:
      prepare: 1.5s
      prepare_per_operation: 8ms
      prepare_from_cache: 250ms
    power: {active: 1.8 W, idle: 30 mW}
    basis:
      default: guessed

memory_bandwidth: 13 GB/s
base_power: 600 mW  # The screen and the radios.
battery: 4000 mAh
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
    guessed: "These are the Pixel 8's thresholds."
