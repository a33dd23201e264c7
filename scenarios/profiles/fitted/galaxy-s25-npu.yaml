description: The latencies of galaxy-s25-npu under qnn
source: Fitted to 68 rows of latencies.csv by nnemu calibrate. The leave-one-family-out error has a median of 11% and a 90th percentile of 35%.

# Whatever is not given here was not measured, and has its default.
latency:
  fusion: true
  float32_as_float16: true
  channel_multiple: 32
  tile: 8
  overlap: 1
  dispatch: 46.44us
  transfer: 47.33 GB/s
  per_operation: 297ns
  memory: 1.222 TB/s
  weights: 87.08 GB/s
  activation_memory: {size: 8388608 B, spill: 118.9 GB/s}
  compute: 16.83 TOPS
  class_rates:
    convolution: {float16: 16.83 TOPS, int8: 56.86 TOPS, w8a16: 42.75 TOPS}
    convolution_3x3: {float16: 17.37 TOPS, int8: 59.88 TOPS, w8a16: 44.37 TOPS}
    first_convolution: {float16: 16.81 TOPS, int8: 56.94 TOPS, w8a16: 42.76 TOPS}
    pointwise_convolution: {float16: 13.35 TOPS, int8: 36.89 TOPS, w8a16: 31.24 TOPS}
    depthwise_convolution: {float16: 2.659 TOPS, int8: 9.437 TOPS, w8a16: 7.29 TOPS}
    large_depthwise_convolution: {float16: 2.686 TOPS, int8: 9.508 TOPS, w8a16: 7.345 TOPS}
    matrix_product: {float16: 11.38 TOPS, int8: 38.98 TOPS, w8a16: 31.94 TOPS}
    activation_product: {float16: 5.199 TOPS, int8: 18.16 TOPS, w8a16: 14.31 TOPS}
    recurrent: {float16: 340.3 GOPS, int8: 1.206 TOPS, w8a16: 962.9 GOPS}
    elementwise: {float16: 243.1 GOPS, int8: 739.2 GOPS, w8a16: 205.4 GOPS}
    division: {float16: 7.191 GOPS, int8: 18.04 GOPS, w8a16: 6.196 GOPS}
    transcendental: {float16: 65.6 GOPS, int8: 154.8 GOPS, w8a16: 45.84 GOPS}
    conversion: {float16: 109.5 GOPS, int8: 300 GOPS, w8a16: 96.79 GOPS}
    softmax: {float16: 7.028 GOPS, int8: 22.14 GOPS, w8a16: 7.099 GOPS}
    normalization: {float16: 34.9 GOPS, int8: 93.97 GOPS, w8a16: 30.72 GOPS}
    reduction: {float16: 58.87 GOPS, int8: 167.1 GOPS, w8a16: 54.46 GOPS}
    pooling: {float16: 553.6 GOPS, int8: 1.433 TOPS, w8a16: 494.4 GOPS}
    resize: {float16: 50.09 GOPS, int8: 148.7 GOPS, w8a16: 44.33 GOPS}
    transpose: {float16: 45.93 GOPS, int8: 99.57 GOPS, w8a16: 33.06 GOPS}
    copy: {float16: 191.5 GOPS, int8: 482.3 GOPS, w8a16: 153.1 GOPS}
    other: {float16: 4.476 GOPS, int8: 12.71 GOPS, w8a16: 3.944 GOPS}
  accuracy:
    low: 0.714
    high: 1.4
    precisions: [float16, int8, w8a16]
    classes: [convolution, convolution_3x3, first_convolution, pointwise_convolution, depthwise_convolution, large_depthwise_convolution, matrix_product, activation_product, elementwise, division, transcendental, softmax, normalization, pooling, resize, transpose]
    longest: 82.33ms
basis: {latency: fitted}
# nnemu calibrate may replace this file until you edit it (checksum d63aa927).
