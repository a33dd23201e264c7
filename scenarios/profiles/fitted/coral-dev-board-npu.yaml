description: The latencies of coral-dev-board-npu under tflite
source: Fitted to 6 rows of latencies.csv by nnemu calibrate. The leave-one-family-out error has a median of 2.7% and a 90th percentile of 10%.

# Whatever is not given here was not measured, and has its default.
latency:
  fusion: true
  float32_as_float16: true
  channel_multiple: 32
  tile: 8
  overlap: 1
  dispatch: 834.4us
  transfer: 6.558 GB/s
  per_operation: 20.95us
  memory: 132.1 GB/s
  weights: 13.73 GB/s
  activation_memory: {size: 8388608 B, spill: 19.07 GB/s}
  compute: 1.534 TOPS
  class_rates:
    convolution: {float16: 1.534 TOPS, int8: 4.028 TOPS, w8a16: 2.366 TOPS}
    convolution_3x3: {float16: 1.561 TOPS, int8: 4.096 TOPS, w8a16: 2.408 TOPS}
    first_convolution: {float16: 1.533 TOPS, int8: 4.026 TOPS, w8a16: 2.365 TOPS}
    pointwise_convolution: {float16: 1.164 TOPS, int8: 3.002 TOPS, w8a16: 1.788 TOPS}
    depthwise_convolution: {float16: 131.3 GOPS, int8: 305.4 GOPS, w8a16: 197.4 GOPS}
    large_depthwise_convolution: {float16: 131.3 GOPS, int8: 304.9 GOPS, w8a16: 197.3 GOPS}
    matrix_product: {float16: 1.224 TOPS, int8: 3.211 TOPS, w8a16: 1.879 TOPS}
    activation_product: {float16: 547.9 GOPS, int8: 1.372 TOPS, w8a16: 831.4 GOPS}
    recurrent: {float16: 25.49 GOPS, int8: 61.59 GOPS, w8a16: 38.26 GOPS}
    elementwise: {float16: 13.7 GOPS, int8: 26.91 GOPS, w8a16: 13.7 GOPS}
    division: {float16: 562.3 MOPS, int8: 1.111 GOPS, w8a16: 562.3 MOPS}
    transcendental: {float16: 1.94 GOPS, int8: 3.404 GOPS, w8a16: 1.94 GOPS}
    conversion: {float16: 6.971 GOPS, int8: 13.91 GOPS, w8a16: 6.971 GOPS}
    softmax: {float16: 989.1 MOPS, int8: 2.018 GOPS, w8a16: 989.1 MOPS}
    normalization: {float16: 1.875 GOPS, int8: 3.832 GOPS, w8a16: 1.875 GOPS}
    reduction: {float16: 3.989 GOPS, int8: 7.91 GOPS, w8a16: 3.989 GOPS}
    pooling: {float16: 32.25 GOPS, int8: 66.08 GOPS, w8a16: 32.25 GOPS}
    resize: {float16: 2.932 GOPS, int8: 5.81 GOPS, w8a16: 2.932 GOPS}
    transpose: {float16: 3.103 GOPS, int8: 6.436 GOPS, w8a16: 3.103 GOPS}
    copy: {float16: 8.468 GOPS, int8: 16.82 GOPS, w8a16: 8.468 GOPS}
    other: {float16: 276.8 MOPS, int8: 546.4 MOPS, w8a16: 276.8 MOPS}
  accuracy:
    low: 0.625
    high: 1.6
    precisions: [int8]
    classes: [convolution, convolution_3x3, pointwise_convolution, depthwise_convolution, pooling]
    longest: 357ms
weight_memory: {size: 7507804 B, reload: 407.6 MB/s}
basis: {latency: fitted, weight_memory.reload: fitted}
# nnemu calibrate may replace this file until you edit it (checksum af7b8200).
