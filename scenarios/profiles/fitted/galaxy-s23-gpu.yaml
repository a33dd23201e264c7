description: The latencies of galaxy-s23-gpu under tflite
source: Fitted to 11 rows of latencies.csv by nnemu calibrate. The leave-one-family-out error has a median of 8.3% and a 90th percentile of 22%.

# Only latency was measured. Support, reported performance and compile time are the defaults.
latency:
  fusion: true
  float32_as_float16: true
  channel_multiple: 8
  overlap: 0.5
  dispatch: 694.4us
  transfer: 6.649 GB/s
  per_operation: 13.73us
  memory: 64.41 GB/s
  weights: 32.41 GB/s
  activation_memory: {size: 2097152 B, spill: 56.92 GB/s}
  compute: 1.892 TOPS
  class_rates:
    convolution: {float16: 1.892 TOPS, int8: 1.796 TOPS, w8a16: 1.796 TOPS}
    convolution_3x3: {float16: 1.994 TOPS, int8: 1.986 TOPS, w8a16: 1.986 TOPS}
    pointwise_convolution: {float16: 1.719 TOPS, int8: 1.578 TOPS, w8a16: 1.578 TOPS}
    depthwise_convolution: {float16: 292.8 GOPS, int8: 269.2 GOPS, w8a16: 269.2 GOPS}
    large_depthwise_convolution: {float16: 320.2 GOPS, int8: 289.5 GOPS, w8a16: 289.5 GOPS}
    matrix_product: {float16: 1.737 TOPS, int8: 1.545 TOPS, w8a16: 1.545 TOPS}
    activation_product: {float16: 898.8 GOPS, int8: 819.7 GOPS, w8a16: 819.7 GOPS}
    recurrent: {float16: 78.78 GOPS, int8: 71.69 GOPS, w8a16: 71.69 GOPS}
    elementwise: {float16: 104.1 GOPS, int8: 92.82 GOPS, w8a16: 92.82 GOPS}
    division: {float16: 71.63 GOPS, int8: 64.33 GOPS, w8a16: 64.33 GOPS}
    transcendental: {float16: 77.02 GOPS, int8: 68.67 GOPS, w8a16: 68.67 GOPS}
    conversion: {float16: 71.63 GOPS, int8: 64.33 GOPS, w8a16: 64.33 GOPS}
    softmax: {float16: 10.37 GOPS, int8: 9.22 GOPS, w8a16: 9.22 GOPS}
    normalization: {float16: 11.67 GOPS, int8: 10.38 GOPS, w8a16: 10.38 GOPS}
    reduction: {float16: 19.94 GOPS, int8: 17.81 GOPS, w8a16: 17.81 GOPS}
    pooling: {float16: 136 GOPS, int8: 123.3 GOPS, w8a16: 123.3 GOPS}
    resize: {float16: 24.83 GOPS, int8: 22.18 GOPS, w8a16: 22.18 GOPS}
    transpose: {float16: 16.06 GOPS, int8: 14.23 GOPS, w8a16: 14.23 GOPS}
    copy: {float16: 39.78 GOPS, int8: 35.61 GOPS, w8a16: 35.61 GOPS}
    other: {float16: 2.528 GOPS, int8: 2.253 GOPS, w8a16: 2.253 GOPS}
  accuracy:
    low: 0.498
    high: 2.01
    precisions: [float16]
    classes: [convolution, pointwise_convolution, depthwise_convolution, large_depthwise_convolution, matrix_product, activation_product, elementwise]
    longest: 18.5ms
basis: {latency: fitted}
# nnemu calibrate may replace this file until you edit it (checksum 50bf0cf2).
