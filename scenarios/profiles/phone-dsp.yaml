description: A phone's DSP, which runs 8-bit models and is slow to start
source: |
  Dispatch and the speed of its operations are those of pixel3-nnapi, which is fitted. The rest are guesses.
  Its compile time is of the order of one report from a Pixel 3a, where NNAPI added 2.3 s to start-up:
  https://github.com/tensorflow/tensorflow/issues/58990

profile: pixel3-nnapi
feature_level: 4
supports:
  operations: [ADD, AVERAGE_POOL_2D, CONCATENATION, CONV_2D, DEPTH_TO_SPACE, DEPTHWISE_CONV_2D, FULLY_CONNECTED,
               LOGISTIC, MAX_POOL_2D, MEAN, MUL, PAD, PRELU, RELU, RELU1, RELU6, RESHAPE, RESIZE_BILINEAR,
               RESIZE_NEAREST_NEIGHBOR, SOFTMAX, SPACE_TO_DEPTH, SQUEEZE, STRIDED_SLICE, SUB, TANH, TRANSPOSE]
  except: [{type: [float32, float16, int32]}, {rank: "> 4"}, {unknown_shape: true}]
performance:
  default: {time: 0.25, power: 0.15}
latency:
  prepare: 1s
  prepare_per_operation: 20ms
  prepare_from_cache: 150ms
  burst_dispatch: 300us
  accuracy: null
power: {active: 0.8 W, idle: 10 mW}
basis: {default: guessed}
