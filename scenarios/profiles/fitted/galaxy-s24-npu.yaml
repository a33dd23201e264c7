description: The latencies of galaxy-s24-npu under qnn
source: Fitted to 68 rows of latencies.csv by nnemu calibrate. The leave-one-family-out error has a median of 10% and a 90th percentile of 37%.

# Whatever is not given here was not measured, and has its default.
latency:
  fusion: true
  float32_as_float16: true
  channel_multiple: 32
  tile: 8
  overlap: 1
  dispatch: 46.04us
  transfer: 40.61 GB/s
  per_operation: 360ns
  memory: 1.077 TB/s
  weights: 79.78 GB/s
  activation_memory: {size: 8388608 B, spill: 110.3 GB/s}
  compute: 13.11 TOPS
  class_rates:
    convolution: {float16: 13.11 TOPS, int8: 46.13 TOPS, w8a16: 37.32 TOPS}
    convolution_3x3: {float16: 13.52 TOPS, int8: 48.72 TOPS, w8a16: 38.72 TOPS}
    first_convolution: {float16: 13.1 TOPS, int8: 46.21 TOPS, w8a16: 37.33 TOPS}
    pointwise_convolution: {float16: 10.58 TOPS, int8: 29.71 TOPS, w8a16: 27.58 TOPS}
    depthwise_convolution: {float16: 2.05 TOPS, int8: 7.226 TOPS, w8a16: 6.166 TOPS}
    large_depthwise_convolution: {float16: 2.071 TOPS, int8: 7.281 TOPS, w8a16: 6.212 TOPS}
    matrix_product: {float16: 8.771 TOPS, int8: 30.81 TOPS, w8a16: 27.57 TOPS}
    activation_product: {float16: 3.996 TOPS, int8: 14.05 TOPS, w8a16: 12.24 TOPS}
    recurrent: {float16: 257.2 GOPS, int8: 900.1 GOPS, w8a16: 802.6 GOPS}
    elementwise: {float16: 168.5 GOPS, int8: 487.5 GOPS, w8a16: 138.3 GOPS}
    division: {float16: 4.557 GOPS, int8: 10.3 GOPS, w8a16: 3.845 GOPS}
    transcendental: {float16: 46.06 GOPS, int8: 98.77 GOPS, w8a16: 31.27 GOPS}
    conversion: {float16: 75.91 GOPS, int8: 190.9 GOPS, w8a16: 65.29 GOPS}
    softmax: {float16: 5.016 GOPS, int8: 14.4 GOPS, w8a16: 4.958 GOPS}
    normalization: {float16: 24.36 GOPS, int8: 59.53 GOPS, w8a16: 20.84 GOPS}
    reduction: {float16: 40.76 GOPS, int8: 105.2 GOPS, w8a16: 36.7 GOPS}
    pooling: {float16: 397.2 GOPS, int8: 1.028 TOPS, w8a16: 344.1 GOPS}
    resize: {float16: 33.79 GOPS, int8: 91.21 GOPS, w8a16: 29.09 GOPS}
    transpose: {float16: 32.4 GOPS, int8: 63.58 GOPS, w8a16: 22.7 GOPS}
    copy: {float16: 134.1 GOPS, int8: 314.9 GOPS, w8a16: 103.9 GOPS}
    other: {float16: 3.078 GOPS, int8: 7.866 GOPS, w8a16: 2.64 GOPS}
  accuracy:
    low: 0.714
    high: 1.4
    precisions: [float16, int8, w8a16]
    classes: [convolution, convolution_3x3, first_convolution, pointwise_convolution, depthwise_convolution, large_depthwise_convolution, matrix_product, activation_product, elementwise, division, transcendental, softmax, normalization, pooling, resize, transpose]
    longest: 101.5ms
basis: {latency: fitted}
# nnemu calibrate may replace this file until you edit it (checksum ffc34733).
