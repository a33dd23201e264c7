description: A Coral Edge TPU, which is fast while a model's weights stay in its 8 MB of memory
source: |
  Fitted to two MobileNets running alone, plus one reload rate. The real chip has a delegate, and no NNAPI driver.
  Google's Coral team measured them alone (scenarios/measurements/edge-tpu.csv) and in turn, on a Dev Board:
  https://github.com/google-coral/edgetpu/tree/75e675633c2110a991426c8afa64f122b16ac372/benchmarks/reference

type: accelerator
access: [nnapi, direct]
feature_level: 4
supports:         # Guess
  operations: [ADD, AVERAGE_POOL_2D, CONCATENATION, CONV_2D, DEPTHWISE_CONV_2D, FULLY_CONNECTED, L2_NORMALIZATION,
               LOGISTIC, MAX_POOL_2D, MAXIMUM, MEAN, MINIMUM, MUL, PAD, RELU, RELU1, RELU6, RESHAPE,
               RESIZE_BILINEAR, RESIZE_NEAREST_NEIGHBOR, SLICE, SOFTMAX, SPACE_TO_DEPTH, SQUEEZE, STRIDED_SLICE,
               SUB, TANH]
  also: [edgetpu-custom-op]  # The Edge TPU compiler puts the whole partition into this operator.
  except: [{type: [float32, float16, int32]}, {rank: "> 4"}, {unknown_shape: true}]
performance: 0.1  # Guess
latency:          # Models are compiled ahead of time, so preparing one costs nothing.
  dispatch: 250us # Guess. The source has no model small enough to measure it.
  compute: 2346 GOPS  # `compute` and `memory` are fitted to the two latencies minus dispatch.
  memory: 6.898 GB/s
weight_memory:
  size: 7.16 MiB     # The cached size in one compiler log: https://github.com/google-coral/edgetpu/issues/518
  reload: 364.7 MB/s # Fitted: when alternating, the two models take 21.39 ms longer, and have 7.80 MB of weights.
power:
  active: 2 W     # 4 TOPS at 2 TOPS a watt: https://coral.ai/docs/edgetpu/benchmarks
  idle: 400 mW    # Guess
basis: {default: guessed, latency.compute: fitted, latency.memory: fitted, weight_memory.reload: fitted,
        weight_memory.size: published, power.active: published}
