description: The latencies of galaxy-s23-npu under qnn
source: Fitted to 52 rows of latencies.csv by nnemu calibrate. The leave-one-family-out error has a median of 11% and a 90th percentile of 32%.

# Whatever is not given here was not measured, and has its default.
latency:
  fusion: true
  float32_as_float16: true
  channel_multiple: 32
  tile: 8
  overlap: 1
  dispatch: 61.14us
  transfer: 31.63 GB/s
  per_operation: 447ns
  memory: 852.1 GB/s
  weights: 65 GB/s
  activation_memory: {size: 8388608 B, spill: 94.46 GB/s}
  compute: 9.661 TOPS
  class_rates:
    convolution: {float16: 9.661 TOPS, int8: 33.29 TOPS, w8a16: 25.37 TOPS}
    convolution_3x3: {float16: 10 TOPS, int8: 35.41 TOPS, w8a16: 26.47 TOPS}
    first_convolution: {float16: 9.652 TOPS, int8: 33.34 TOPS, w8a16: 25.38 TOPS}
    pointwise_convolution: {float16: 7.618 TOPS, int8: 20.45 TOPS, w8a16: 18.06 TOPS}
    depthwise_convolution: {float16: 1.463 TOPS, int8: 4.776 TOPS, w8a16: 3.882 TOPS}
    large_depthwise_convolution: {float16: 1.479 TOPS, int8: 4.815 TOPS, w8a16: 3.913 TOPS}
    matrix_product: {float16: 6.301 TOPS, int8: 21.31 TOPS, w8a16: 18.11 TOPS}
    activation_product: {float16: 2.867 TOPS, int8: 9.496 TOPS, w8a16: 7.865 TOPS}
    recurrent: {float16: 183.3 GOPS, int8: 589.9 GOPS, w8a16: 500.3 GOPS}
    elementwise: {float16: 121 GOPS, int8: 350.9 GOPS, w8a16: 92.55 GOPS}
    division: {float16: 3.264 GOPS, int8: 7.234 GOPS, w8a16: 2.578 GOPS}
    transcendental: {float16: 32.14 GOPS, int8: 67.63 GOPS, w8a16: 20.34 GOPS}
    conversion: {float16: 52.06 GOPS, int8: 129.2 GOPS, w8a16: 41.8 GOPS}
    softmax: {float16: 3.4 GOPS, int8: 9.606 GOPS, w8a16: 3.186 GOPS}
    normalization: {float16: 16.68 GOPS, int8: 39.94 GOPS, w8a16: 13.31 GOPS}
    reduction: {float16: 27.83 GOPS, int8: 70.64 GOPS, w8a16: 23.42 GOPS}
    pooling: {float16: 278.4 GOPS, int8: 746.1 GOPS, w8a16: 224.8 GOPS}
    resize: {float16: 23.66 GOPS, int8: 62.71 GOPS, w8a16: 19.01 GOPS}
    transpose: {float16: 19.5 GOPS, int8: 37.53 GOPS, w8a16: 12.83 GOPS}
    copy: {float16: 92.57 GOPS, int8: 215.8 GOPS, w8a16: 66.85 GOPS}
    other: {float16: 2.098 GOPS, int8: 5.243 GOPS, w8a16: 1.68 GOPS}
  accuracy:
    low: 0.69
    high: 1.45
    precisions: [float16, int8, w8a16]
    classes: [convolution, convolution_3x3, first_convolution, pointwise_convolution, depthwise_convolution, large_depthwise_convolution, matrix_product, activation_product, elementwise, division, transcendental, softmax, normalization, reduction, pooling, resize, transpose, copy]
    longest: 141.7ms
basis: {latency: fitted}
# nnemu calibrate may replace this file until you edit it (checksum bdb53afe).
