description: The latencies of galaxy-s23-gpu under tflite
source: Fitted to 11 rows of latencies.csv by nnemu calibrate. The leave-one-family-out error has a median of 8.2% and a 90th percentile of 21%.

# Whatever is not given here was not measured, and has its default.
latency:
  fusion: true
  float32_as_float16: true
  channel_multiple: 8
  overlap: 0.5
  dispatch: 700.6us
  transfer: 5.718 GB/s
  per_operation: 13.93us
  memory: 62.31 GB/s
  weights: 34.96 GB/s
  activation_memory: {size: 2097152 B, spill: 55.52 GB/s}
  compute: 2.228 TOPS
  class_rates:
    convolution: {float16: 2.228 TOPS, int8: 2.098 TOPS, w8a16: 2.098 TOPS}
    convolution_3x3: {float16: 2.204 TOPS, int8: 2.206 TOPS, w8a16: 2.206 TOPS}
    first_convolution: {float16: 1.125 TOPS, int8: 1.057 TOPS, w8a16: 1.057 TOPS}
    pointwise_convolution: {float16: 1.73 TOPS, int8: 1.594 TOPS, w8a16: 1.594 TOPS}
    depthwise_convolution: {float16: 312.7 GOPS, int8: 283.5 GOPS, w8a16: 283.5 GOPS}
    large_depthwise_convolution: {float16: 353 GOPS, int8: 312.9 GOPS, w8a16: 312.9 GOPS}
    matrix_product: {float16: 1.598 TOPS, int8: 1.433 TOPS, w8a16: 1.433 TOPS}
    activation_product: {float16: 916.4 GOPS, int8: 838.6 GOPS, w8a16: 838.6 GOPS}
    recurrent: {float16: 82.95 GOPS, int8: 75.61 GOPS, w8a16: 75.61 GOPS}
    elementwise: {float16: 110.5 GOPS, int8: 99.4 GOPS, w8a16: 99.4 GOPS}
    division: {float16: 78.32 GOPS, int8: 70.97 GOPS, w8a16: 70.97 GOPS}
    transcendental: {float16: 82.87 GOPS, int8: 74.55 GOPS, w8a16: 74.55 GOPS}
    conversion: {float16: 78.32 GOPS, int8: 70.97 GOPS, w8a16: 70.97 GOPS}
    softmax: {float16: 11.21 GOPS, int8: 10.07 GOPS, w8a16: 10.07 GOPS}
    normalization: {float16: 12.89 GOPS, int8: 11.54 GOPS, w8a16: 11.54 GOPS}
    reduction: {float16: 22.06 GOPS, int8: 19.89 GOPS, w8a16: 19.89 GOPS}
    pooling: {float16: 147.4 GOPS, int8: 135 GOPS, w8a16: 135 GOPS}
    resize: {float16: 27.28 GOPS, int8: 24.59 GOPS, w8a16: 24.59 GOPS}
    transpose: {float16: 17.33 GOPS, int8: 15.51 GOPS, w8a16: 15.51 GOPS}
    copy: {float16: 43.88 GOPS, int8: 39.65 GOPS, w8a16: 39.65 GOPS}
    other: {float16: 2.784 GOPS, int8: 2.503 GOPS, w8a16: 2.503 GOPS}
  accuracy:
    low: 0.518
    high: 1.93
    precisions: [float16]
    classes: [convolution, pointwise_convolution, depthwise_convolution, large_depthwise_convolution, matrix_product, activation_product, elementwise]
    longest: 18.5ms
basis: {latency: fitted}
# nnemu calibrate may replace this file until you edit it (checksum fa5c7675).
