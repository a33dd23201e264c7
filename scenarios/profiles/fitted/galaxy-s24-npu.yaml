description: The latencies of galaxy-s24-npu under qnn
source: Fitted to 68 rows of latencies.csv by nnemu calibrate. The leave-one-family-out error has a median of 9.3% and a 90th percentile of 38%.

# Only latency was measured. Support, reported performance and compile time are the defaults.
latency:
  fusion: true
  float32_as_float16: true
  channel_multiple: 32
  tile: 8
  overlap: 1
  dispatch: 46.14us
  transfer: 46.94 GB/s
  per_operation: 366ns
  memory: 1.111 TB/s
  weights: 80.18 GB/s
  activation_memory: {size: 8388608 B, spill: 104.8 GB/s}
  compute: 13.01 TOPS
  class_rates:
    convolution: {float16: 13.01 TOPS, int8: 48.22 TOPS, w8a16: 38.19 TOPS}
    convolution_3x3: {float16: 13.34 TOPS, int8: 50.22 TOPS, w8a16: 39.35 TOPS}
    pointwise_convolution: {float16: 10.75 TOPS, int8: 29.07 TOPS, w8a16: 27.55 TOPS}
    depthwise_convolution: {float16: 1.995 TOPS, int8: 7.522 TOPS, w8a16: 6.241 TOPS}
    large_depthwise_convolution: {float16: 2.018 TOPS, int8: 7.588 TOPS, w8a16: 6.293 TOPS}
    matrix_product: {float16: 7.375 TOPS, int8: 28.31 TOPS, w8a16: 25.85 TOPS}
    activation_product: {float16: 2.986 TOPS, int8: 11.17 TOPS, w8a16: 9.553 TOPS}
    recurrent: {float16: 236 GOPS, int8: 863.3 GOPS, w8a16: 758.9 GOPS}
    elementwise: {float16: 161.6 GOPS, int8: 453 GOPS, w8a16: 123.5 GOPS}
    division: {float16: 4.477 GOPS, int8: 10.22 GOPS, w8a16: 3.799 GOPS}
    transcendental: {float16: 50.63 GOPS, int8: 105.4 GOPS, w8a16: 32.68 GOPS}
    conversion: {float16: 82.19 GOPS, int8: 196 GOPS, w8a16: 65.66 GOPS}
    softmax: {float16: 6.474 GOPS, int8: 16.89 GOPS, w8a16: 5.613 GOPS}
    normalization: {float16: 25.56 GOPS, int8: 59.89 GOPS, w8a16: 20.31 GOPS}
    reduction: {float16: 43.54 GOPS, int8: 104 GOPS, w8a16: 35.26 GOPS}
    pooling: {float16: 450.5 GOPS, int8: 1.09 TOPS, w8a16: 369.8 GOPS}
    resize: {float16: 42.26 GOPS, int8: 100.8 GOPS, w8a16: 32.78 GOPS}
    transpose: {float16: 31.69 GOPS, int8: 61.41 GOPS, w8a16: 20.19 GOPS}
    copy: {float16: 142.7 GOPS, int8: 316.1 GOPS, w8a16: 103.9 GOPS}
    other: {float16: 3.344 GOPS, int8: 8.103 GOPS, w8a16: 2.661 GOPS}
  accuracy:
    low: 0.633
    high: 1.58
    precisions: [float16, int8, w8a16]
    classes: [convolution, convolution_3x3, pointwise_convolution, depthwise_convolution, large_depthwise_convolution, matrix_product, activation_product, elementwise, division, transcendental, softmax, normalization, pooling, resize, transpose]
    longest: 101.5ms
basis: {latency: fitted}
# nnemu calibrate may replace this file until you edit it (checksum d84c0c4f).
