description: The latencies of galaxy-s25-npu under qnn
source: Fitted to 68 rows of latencies.csv by nnemu calibrate. The leave-one-family-out error has a median of 10% and a 90th percentile of 40%.

# Only latency was measured. Support, reported performance and compile time are the defaults.
latency:
  fusion: true
  float32_as_float16: true
  channel_multiple: 32
  tile: 8
  overlap: 1
  dispatch: 46.26us
  transfer: 56.58 GB/s
  per_operation: 306ns
  memory: 1.284 TB/s
  weights: 87.89 GB/s
  activation_memory: {size: 8388608 B, spill: 115.1 GB/s}
  compute: 16.9 TOPS
  class_rates:
    convolution: {float16: 16.9 TOPS, int8: 59.64 TOPS, w8a16: 43.71 TOPS}
    convolution_3x3: {float16: 17.34 TOPS, int8: 61.97 TOPS, w8a16: 45.03 TOPS}
    pointwise_convolution: {float16: 13.44 TOPS, int8: 35.74 TOPS, w8a16: 30.61 TOPS}
    depthwise_convolution: {float16: 2.606 TOPS, int8: 9.838 TOPS, w8a16: 7.326 TOPS}
    large_depthwise_convolution: {float16: 2.634 TOPS, int8: 9.923 TOPS, w8a16: 7.387 TOPS}
    matrix_product: {float16: 9.906 TOPS, int8: 36.93 TOPS, w8a16: 30.62 TOPS}
    activation_product: {float16: 3.959 TOPS, int8: 14.69 TOPS, w8a16: 11.28 TOPS}
    recurrent: {float16: 314.9 GOPS, int8: 1.161 TOPS, w8a16: 905.1 GOPS}
    elementwise: {float16: 230.5 GOPS, int8: 685.1 GOPS, w8a16: 181.8 GOPS}
    division: {float16: 7.023 GOPS, int8: 17.85 GOPS, w8a16: 6.097 GOPS}
    transcendental: {float16: 70.96 GOPS, int8: 162.8 GOPS, w8a16: 47.26 GOPS}
    conversion: {float16: 117.1 GOPS, int8: 305.1 GOPS, w8a16: 96.37 GOPS}
    softmax: {float16: 9.041 GOPS, int8: 26.06 GOPS, w8a16: 8.025 GOPS}
    normalization: {float16: 36.08 GOPS, int8: 93.44 GOPS, w8a16: 29.57 GOPS}
    reduction: {float16: 62.27 GOPS, int8: 164.2 GOPS, w8a16: 51.89 GOPS}
    pooling: {float16: 617.9 GOPS, int8: 1.497 TOPS, w8a16: 525.1 GOPS}
    resize: {float16: 61.24 GOPS, int8: 160.9 GOPS, w8a16: 48.98 GOPS}
    transpose: {float16: 44.19 GOPS, int8: 94.87 GOPS, w8a16: 28.96 GOPS}
    copy: {float16: 201.3 GOPS, int8: 480 GOPS, w8a16: 151.5 GOPS}
    other: {float16: 4.805 GOPS, int8: 12.97 GOPS, w8a16: 3.935 GOPS}
  accuracy:
    low: 0.633
    high: 1.58
    precisions: [float16, int8, w8a16]
    classes: [convolution, convolution_3x3, pointwise_convolution, depthwise_convolution, large_depthwise_convolution, matrix_product, activation_product, elementwise, division, transcendental, softmax, normalization, pooling, resize, transpose]
    longest: 82.33ms
basis: {latency: fitted}
# nnemu calibrate may replace this file until you edit it (checksum a503ad47).
