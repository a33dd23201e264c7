description: A phone's GPU, which runs float models and computes relaxed ones in float16
source: |
  Its speed in float16 is that of pixel3-gpu, which is fitted. The rest are guesses.
  That speed was measured with TensorFlow Lite's benchmark tool, which lets the GPU use float16 by default.
  For float32 the guess is half of it.

profile: pixel3-gpu
feature_level: 4
supports:
  operations: [ABS, ADD, AVERAGE_POOL_2D, CONCATENATION, CONV_2D, DEPTH_TO_SPACE, DEPTHWISE_CONV_2D, DIV, EXP,
               FULLY_CONNECTED, HARD_SWISH, LOG, LOGISTIC, MAX_POOL_2D, MAXIMUM, MEAN, MINIMUM, MUL, PAD, POW,
               PRELU, REDUCE_SUM, RELU, RELU1, RELU6, RESHAPE, RESIZE_BILINEAR, RESIZE_NEAREST_NEIGHBOR, RSQRT,
               SLICE, SOFTMAX, SPACE_TO_DEPTH, SQRT, SQUEEZE, STRIDED_SLICE, SUB, TANH, TRANSPOSE,
               TRANSPOSE_CONV_2D]
  except: [{type: [quant8_asymm, quant8_asymm_signed, int32]}, {rank: "> 4"}, {unknown_shape: true}]
performance:
  default: {time: 0.3, power: 0.7}
numerics: {float: float16, only_if_relaxed: true}
latency:
  prepare: 400ms
  prepare_per_operation: 15ms
  prepare_from_cache: 60ms
  dispatch: {lognormal: {median: 400us, p99: 1200us}}
  burst_dispatch: 150us
  transfer: 6 GB/s
  compute: {default: 108 GFLOPS, relaxed: 216.9 GFLOPS, float16: 216.9 GFLOPS}
power: {active: 2.5 W, idle: 30 mW}
basis: {default: guessed}
