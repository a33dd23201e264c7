description: The latencies of galaxy-s23-npu under qnn
source: Fitted to 52 rows of latencies.csv by nnemu calibrate. The leave-one-family-out error has a median of 10% and a 90th percentile of 35%.

# Only latency was measured. Support, reported performance and compile time are the defaults.
latency:
  fusion: true
  float32_as_float16: true
  channel_multiple: 32
  tile: 8
  overlap: 1
  dispatch: 59.95us
  transfer: 34.93 GB/s
  per_operation: 468ns
  memory: 869.4 GB/s
  weights: 65.46 GB/s
  activation_memory: {size: 8388608 B, spill: 88.48 GB/s}
  compute: 9.654 TOPS
  class_rates:
    convolution: {float16: 9.654 TOPS, int8: 34.81 TOPS, w8a16: 25.91 TOPS}
    convolution_3x3: {float16: 9.93 TOPS, int8: 36.46 TOPS, w8a16: 26.81 TOPS}
    pointwise_convolution: {float16: 7.691 TOPS, int8: 19.66 TOPS, w8a16: 17.72 TOPS}
    depthwise_convolution: {float16: 1.433 TOPS, int8: 4.948 TOPS, w8a16: 3.91 TOPS}
    large_depthwise_convolution: {float16: 1.449 TOPS, int8: 4.993 TOPS, w8a16: 3.944 TOPS}
    matrix_product: {float16: 5.238 TOPS, int8: 19.16 TOPS, w8a16: 16.61 TOPS}
    activation_product: {float16: 2.116 TOPS, int8: 7.393 TOPS, w8a16: 6.004 TOPS}
    recurrent: {float16: 168.7 GOPS, int8: 561.3 GOPS, w8a16: 469 GOPS}
    elementwise: {float16: 114.1 GOPS, int8: 321.9 GOPS, w8a16: 82.21 GOPS}
    division: {float16: 3.194 GOPS, int8: 7.184 GOPS, w8a16: 2.566 GOPS}
    transcendental: {float16: 34.93 GOPS, int8: 71.71 GOPS, w8a16: 21.25 GOPS}
    conversion: {float16: 55.37 GOPS, int8: 131 GOPS, w8a16: 41.76 GOPS}
    softmax: {float16: 4.215 GOPS, int8: 10.81 GOPS, w8a16: 3.493 GOPS}
    normalization: {float16: 17.24 GOPS, int8: 39.79 GOPS, w8a16: 12.93 GOPS}
    reduction: {float16: 29.24 GOPS, int8: 68.99 GOPS, w8a16: 22.38 GOPS}
    pooling: {float16: 312.1 GOPS, int8: 788 GOPS, w8a16: 240.9 GOPS}
    resize: {float16: 28.66 GOPS, int8: 67.5 GOPS, w8a16: 20.98 GOPS}
    transpose: {float16: 19.06 GOPS, int8: 36.39 GOPS, w8a16: 11.56 GOPS}
    copy: {float16: 96.38 GOPS, int8: 213 GOPS, w8a16: 66.04 GOPS}
    other: {float16: 2.238 GOPS, int8: 5.328 GOPS, w8a16: 1.682 GOPS}
  accuracy:
    low: 0.667
    high: 1.5
    precisions: [float16, int8, w8a16]
    classes: [convolution, convolution_3x3, pointwise_convolution, depthwise_convolution, large_depthwise_convolution, matrix_product, activation_product, elementwise, division, transcendental, softmax, normalization, pooling, resize, transpose, copy]
    longest: 141.7ms
basis: {latency: fitted}
# nnemu calibrate may replace this file until you edit it (checksum 14d467ce).
