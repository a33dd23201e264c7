description: The latencies of pixel-8-npu under tflite
source: Fitted to 15 rows of latencies.csv by nnemu calibrate. The leave-one-family-out error has a median of 17% and a 90th percentile of 41%.

# Whatever is not given here was not measured, and has its default.
latency:
  fusion: true
  float32_as_float16: true
  channel_multiple: 32
  tile: 8
  overlap: 1
  dispatch: 446.4us
  transfer: 16.17 GB/s
  per_operation: 2.56us
  memory: 321.2 GB/s
  weights: 31.32 GB/s
  activation_memory: {size: 8388608 B, spill: 42.37 GB/s}
  compute: 7.805 TOPS
  class_rates:
    convolution: {float16: 7.805 TOPS, int8: 19.87 TOPS, w8a16: 11.84 TOPS}
    convolution_3x3: {float16: 7.941 TOPS, int8: 20.19 TOPS, w8a16: 12.04 TOPS}
    first_convolution: {float16: 7.803 TOPS, int8: 19.87 TOPS, w8a16: 11.84 TOPS}
    pointwise_convolution: {float16: 5.957 TOPS, int8: 15.09 TOPS, w8a16: 9.031 TOPS}
    depthwise_convolution: {float16: 657.3 GOPS, int8: 1.556 TOPS, w8a16: 986.8 GOPS}
    large_depthwise_convolution: {float16: 656.7 GOPS, int8: 1.553 TOPS, w8a16: 986 GOPS}
    matrix_product: {float16: 6.285 TOPS, int8: 16.15 TOPS, w8a16: 9.52 TOPS}
    activation_product: {float16: 2.845 TOPS, int8: 7.145 TOPS, w8a16: 4.291 TOPS}
    recurrent: {float16: 129.7 GOPS, int8: 319.9 GOPS, w8a16: 194.6 GOPS}
    elementwise: {float16: 67.1 GOPS, int8: 132.3 GOPS, w8a16: 67.1 GOPS}
    division: {float16: 2.814 GOPS, int8: 5.652 GOPS, w8a16: 2.814 GOPS}
    transcendental: {float16: 9.327 GOPS, int8: 16.62 GOPS, w8a16: 9.327 GOPS}
    conversion: {float16: 34.67 GOPS, int8: 69.86 GOPS, w8a16: 34.67 GOPS}
    softmax: {float16: 4.995 GOPS, int8: 10.36 GOPS, w8a16: 4.995 GOPS}
    normalization: {float16: 9.469 GOPS, int8: 19.65 GOPS, w8a16: 9.469 GOPS}
    reduction: {float16: 19.89 GOPS, int8: 39.96 GOPS, w8a16: 19.89 GOPS}
    pooling: {float16: 156.8 GOPS, int8: 316.1 GOPS, w8a16: 156.8 GOPS}
    resize: {float16: 14.64 GOPS, int8: 29.42 GOPS, w8a16: 14.64 GOPS}
    transpose: {float16: 15.72 GOPS, int8: 33.04 GOPS, w8a16: 15.72 GOPS}
    copy: {float16: 42.07 GOPS, int8: 84.27 GOPS, w8a16: 42.07 GOPS}
    other: {float16: 1.386 GOPS, int8: 2.782 GOPS, w8a16: 1.386 GOPS}
  accuracy:
    low: 0.581
    high: 1.72
    precisions: [int8]
    classes: [pointwise_convolution, depthwise_convolution, large_depthwise_convolution, matrix_product, elementwise, transcendental, softmax, normalization, transpose]
    longest: 3.8ms
basis: {latency: fitted}
# nnemu calibrate may replace this file until you edit it (checksum 413e8638).
