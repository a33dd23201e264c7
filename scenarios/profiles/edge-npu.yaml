description: An 8-bit NPU for image networks, with a slow compiler and a short list of operations
source: Every number is a guess of the right order of magnitude, not a measurement of a real chip.

type: accelerator
feature_level: 4
supports:
  operations: [ADD, AVERAGE_POOL_2D, CONCATENATION, CONV_2D, DEPTHWISE_CONV_2D, FULLY_CONNECTED, LOGISTIC,
               MAX_POOL_2D, MEAN, MUL, PAD, RELU, RELU6, RESHAPE, RESIZE_BILINEAR]
  except: [{type: [float32, float16]}, {rank: "> 4"}]
performance:
  default: {time: 0.1, power: 0.1}
latency:
  prepare: 120ms
  prepare_per_operation: 2ms
  prepare_from_cache: 8ms
  dispatch: {lognormal: {median: 300us, p99: 900us}}
  burst_dispatch: 80us
  transfer: 4 GB/s
  per_operation: 10us
  compute: 1 TOPS
  memory: 12 GB/s
  weights: 12 GB/s
power: {active: 1.2 W, idle: 20 mW}
basis: {default: guessed}
