description: Coral Dev Board, a mains-powered board with an Edge TPU
source: Each `basis` says which numbers are fitted, published or guessed. The support rules are guesses.

cpu:
  description: Four Cortex-A53 cores under TFLite
  profile: pixel-3-cpu
  slots: 1
  latency:
    speedup: 0.09
    accuracy: {low: 0.4, high: 2.5, precisions: []}
    prepare_per_operation: 100us
    prepare_weights: 500 MB/s
  power: {active: 1.8 W, idle: 300 mW}
  basis:
    default: guessed
    latency: {guessed: "No measurement was found, so it is scaled from pixel-3-cpu."}

devices:
  - name: npu
    description: Edge TPU under TFLite, for 8-bit models
    profile: coral-dev-board-npu
    type: accelerator
    access: direct
    supports:
      except:
        - {type: [float32, float16, int16, uint16, float64]}
        - {unknown_shape: true}
        - {operation: [IF, WHILE, Scan, NonZero, RFFT2D, NonMaxSuppression]}
    latency:
      prepare: 15ms  # Models are compiled ahead of time, so this is only the time to load one.
      prepare_from_cache: 15ms
    power: {active: 2 W, idle: 400 mW}
    basis:
      default: guessed
      weight_memory.size: {published: "One compiler log: https://github.com/google-coral/edgetpu/issues/518"}
      power.active: {published: "4 TOPS at 2 TOPS a watt: https://coral.ai/docs/edgetpu/benchmarks"}

  - name: gpu
    description: GC7000 Lite under TFLite's GPU delegate
    profile: pixel-3-gpu
    type: gpu
    access: direct
    supports:
      except:
        - {type: [int16, uint16, float64]}
        - {unknown_shape: true}
        - {operation: [IF, WHILE, Scan, NonZero, RFFT2D, NonMaxSuppression]}
    latency:
      speedup: 0.05
      accuracy: {low: 0.4, high: 2.5, precisions: []}
      prepare: 1.5s
      prepare_per_operation: 8ms
      prepare_from_cache: 250ms
    power: {active: 1 W, idle: 30 mW}
    basis:
      default: guessed
      latency: {guessed: "No measurement was found, so it is scaled from pixel-3-gpu."}

memory_bandwidth: 10 GB/s
base_power: 1.5 W
thermal:  # This is the chip's temperature, under the board's fan.
  resistance: 7 C/W
  time_constant: 60s
  throttle:
    - {above: 85 C, slowdown: 2, power: 60%}
    - {above: 90 C, slowdown: 4, power: 40%}
    - {above: 95 C, slowdown: 8, power: 30%}
basis:
  default: guessed
  thermal.throttle.above:
    guessed: "The defaults of the PCIe driver: https://github.com/google/gasket-driver"
