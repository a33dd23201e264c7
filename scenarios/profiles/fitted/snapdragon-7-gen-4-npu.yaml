description: The latencies of snapdragon-7-gen-4-npu under qnn
source: Fitted to 28 rows of latencies.csv by nnemu calibrate. The leave-one-family-out error has a median of 9.1% and a 90th percentile of 24%.

# Only latency was measured. Support, reported performance and compile time are the defaults.
latency:
  fusion: true
  float32_as_float16: true
  channel_multiple: 32
  tile: 8
  overlap: 1
  dispatch: 52.58us
  transfer: 29.42 GB/s
  per_operation: 570ns
  memory: 590.6 GB/s
  weights: 43.11 GB/s
  activation_memory: {size: 8388608 B, spill: 64.88 GB/s}
  compute: 5.311 TOPS
  class_rates:
    convolution: {float16: 5.311 TOPS, int8: 20.68 TOPS, w8a16: 14.93 TOPS}
    convolution_3x3: {float16: 5.43 TOPS, int8: 21.61 TOPS, w8a16: 15.4 TOPS}
    pointwise_convolution: {float16: 4.767 TOPS, int8: 12.85 TOPS, w8a16: 11.39 TOPS}
    depthwise_convolution: {float16: 902.5 GOPS, int8: 3.248 TOPS, w8a16: 2.555 TOPS}
    large_depthwise_convolution: {float16: 912.5 GOPS, int8: 3.277 TOPS, w8a16: 2.577 TOPS}
    matrix_product: {float16: 3.235 TOPS, int8: 12.34 TOPS, w8a16: 10.49 TOPS}
    activation_product: {float16: 1.298 TOPS, int8: 4.631 TOPS, w8a16: 3.688 TOPS}
    recurrent: {float16: 106.1 GOPS, int8: 363.6 GOPS, w8a16: 301.5 GOPS}
    elementwise: {float16: 100.9 GOPS, int8: 305.8 GOPS, w8a16: 78.51 GOPS}
    division: {float16: 3.012 GOPS, int8: 7.306 GOPS, w8a16: 2.592 GOPS}
    transcendental: {float16: 29.9 GOPS, int8: 65.91 GOPS, w8a16: 19.78 GOPS}
    conversion: {float16: 49.43 GOPS, int8: 125.7 GOPS, w8a16: 40.32 GOPS}
    softmax: {float16: 3.653 GOPS, int8: 10.14 GOPS, w8a16: 3.216 GOPS}
    normalization: {float16: 15.22 GOPS, int8: 37.6 GOPS, w8a16: 12.42 GOPS}
    reduction: {float16: 26.07 GOPS, int8: 66.24 GOPS, w8a16: 21.55 GOPS}
    pooling: {float16: 280.7 GOPS, int8: 756.4 GOPS, w8a16: 234.2 GOPS}
    resize: {float16: 25.4 GOPS, int8: 64.16 GOPS, w8a16: 20.19 GOPS}
    transpose: {float16: 18.52 GOPS, int8: 37.98 GOPS, w8a16: 11.99 GOPS}
    copy: {float16: 85.64 GOPS, int8: 202.3 GOPS, w8a16: 63.89 GOPS}
    other: {float16: 1.995 GOPS, int8: 5.108 GOPS, w8a16: 1.624 GOPS}
  accuracy:
    low: 0.68
    high: 1.47
    precisions: [int8, w8a16]
    classes: [convolution, convolution_3x3, pointwise_convolution, depthwise_convolution, matrix_product, elementwise, division, transcendental, softmax, normalization, pooling, resize, transpose]
    longest: 78.79ms
basis: {latency: fitted}
# nnemu calibrate may replace this file until you edit it (checksum a6eac190).
