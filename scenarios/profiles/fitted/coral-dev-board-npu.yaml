description: The latencies of coral-dev-board-npu under tflite
source: Fitted to 6 rows of latencies.csv by nnemu calibrate. The leave-one-family-out error has a median of 3.8% and a 90th percentile of 8.8%.

# Only latency was measured. Support, reported performance and compile time are the defaults.
latency:
  fusion: true
  float32_as_float16: true
  channel_multiple: 32
  tile: 8
  overlap: 1
  dispatch: 938.8us
  transfer: 4.411 GB/s
  per_operation: 16.88us
  memory: 94.68 GB/s
  weights: 11.25 GB/s
  activation_memory: {size: 8388608 B, spill: 12.94 GB/s}
  compute: 1.38 TOPS
  class_rates:
    convolution: {float16: 1.38 TOPS, int8: 3.613 TOPS, w8a16: 2.131 TOPS}
    convolution_3x3: {float16: 1.389 TOPS, int8: 3.633 TOPS, w8a16: 2.145 TOPS}
    pointwise_convolution: {float16: 1.071 TOPS, int8: 2.758 TOPS, w8a16: 1.645 TOPS}
    depthwise_convolution: {float16: 132 GOPS, int8: 314.8 GOPS, w8a16: 198.4 GOPS}
    large_depthwise_convolution: {float16: 131.7 GOPS, int8: 314 GOPS, w8a16: 198 GOPS}
    matrix_product: {float16: 1.244 TOPS, int8: 3.318 TOPS, w8a16: 1.91 TOPS}
    activation_product: {float16: 499.8 GOPS, int8: 1.261 TOPS, w8a16: 758.5 GOPS}
    recurrent: {float16: 24.99 GOPS, int8: 60.63 GOPS, w8a16: 37.5 GOPS}
    elementwise: {float16: 12.81 GOPS, int8: 25.3 GOPS, w8a16: 12.81 GOPS}
    division: {float16: 586.7 MOPS, int8: 1.16 GOPS, w8a16: 586.7 MOPS}
    transcendental: {float16: 1.735 GOPS, int8: 3.104 GOPS, w8a16: 1.735 GOPS}
    conversion: {float16: 7.042 GOPS, int8: 14.06 GOPS, w8a16: 7.042 GOPS}
    softmax: {float16: 1.187 GOPS, int8: 2.41 GOPS, w8a16: 1.187 GOPS}
    normalization: {float16: 1.906 GOPS, int8: 3.901 GOPS, w8a16: 1.906 GOPS}
    reduction: {float16: 4.02 GOPS, int8: 7.981 GOPS, w8a16: 4.02 GOPS}
    pooling: {float16: 30.94 GOPS, int8: 63.18 GOPS, w8a16: 30.94 GOPS}
    resize: {float16: 3.018 GOPS, int8: 5.986 GOPS, w8a16: 3.018 GOPS}
    transpose: {float16: 3.305 GOPS, int8: 6.853 GOPS, w8a16: 3.305 GOPS}
    copy: {float16: 7.976 GOPS, int8: 15.83 GOPS, w8a16: 7.976 GOPS}
    other: {float16: 279.6 MOPS, int8: 552.4 MOPS, w8a16: 279.6 MOPS}
  accuracy:
    low: 0.585
    high: 1.71
    precisions: [int8]
    classes: [convolution, convolution_3x3, pointwise_convolution, depthwise_convolution, pooling]
    longest: 357ms
weight_memory: {size: 7507804 B, reload: 411.6 MB/s}
basis: {latency: fitted, weight_memory.reload: fitted}
# nnemu calibrate may replace this file until you edit it (checksum 33552cd5).
