description: The latencies of snapdragon-7-gen-4-npu under qnn
source: Fitted to 28 rows of latencies.csv by nnemu calibrate. The leave-one-family-out error has a median of 10% and a 90th percentile of 25%.

# Whatever is not given here was not measured, and has its default.
latency:
  fusion: true
  float32_as_float16: true
  channel_multiple: 32
  tile: 8
  overlap: 1
  dispatch: 50.43us
  transfer: 27.74 GB/s
  per_operation: 584ns
  memory: 590.7 GB/s
  weights: 43.02 GB/s
  activation_memory: {size: 8388608 B, spill: 72.1 GB/s}
  compute: 5.502 TOPS
  class_rates:
    convolution: {float16: 5.502 TOPS, int8: 20.36 TOPS, w8a16: 15.34 TOPS}
    convolution_3x3: {float16: 5.658 TOPS, int8: 21.61 TOPS, w8a16: 15.95 TOPS}
    first_convolution: {float16: 5.498 TOPS, int8: 20.4 TOPS, w8a16: 15.35 TOPS}
    pointwise_convolution: {float16: 4.567 TOPS, int8: 12.91 TOPS, w8a16: 11.37 TOPS}
    depthwise_convolution: {float16: 911 GOPS, int8: 3.085 TOPS, w8a16: 2.537 TOPS}
    large_depthwise_convolution: {float16: 920.3 GOPS, int8: 3.109 TOPS, w8a16: 2.557 TOPS}
    matrix_product: {float16: 3.78 TOPS, int8: 13.4 TOPS, w8a16: 11.36 TOPS}
    activation_product: {float16: 1.699 TOPS, int8: 5.793 TOPS, w8a16: 4.79 TOPS}
    recurrent: {float16: 113.4 GOPS, int8: 375.1 GOPS, w8a16: 321.2 GOPS}
    elementwise: {float16: 104.9 GOPS, int8: 326.7 GOPS, w8a16: 88.14 GOPS}
    division: {float16: 3.045 GOPS, int8: 7.28 GOPS, w8a16: 2.614 GOPS}
    transcendental: {float16: 27.22 GOPS, int8: 61.56 GOPS, w8a16: 19.01 GOPS}
    conversion: {float16: 45.45 GOPS, int8: 121.5 GOPS, w8a16: 40.12 GOPS}
    softmax: {float16: 2.804 GOPS, int8: 8.604 GOPS, w8a16: 2.838 GOPS}
    normalization: {float16: 14.47 GOPS, int8: 37.1 GOPS, w8a16: 12.77 GOPS}
    reduction: {float16: 24.39 GOPS, int8: 66.76 GOPS, w8a16: 22.56 GOPS}
    pooling: {float16: 245.2 GOPS, int8: 704.5 GOPS, w8a16: 217.3 GOPS}
    resize: {float16: 20.44 GOPS, int8: 58.23 GOPS, w8a16: 18.1 GOPS}
    transpose: {float16: 18.66 GOPS, int8: 38.6 GOPS, w8a16: 13.37 GOPS}
    copy: {float16: 80.09 GOPS, int8: 199.7 GOPS, w8a16: 63.91 GOPS}
    other: {float16: 1.829 GOPS, int8: 4.921 GOPS, w8a16: 1.612 GOPS}
  accuracy:
    low: 0.719
    high: 1.39
    precisions: [int8, w8a16]
    classes: [convolution, convolution_3x3, first_convolution, pointwise_convolution, depthwise_convolution, matrix_product, elementwise, division, transcendental, softmax, normalization, reduction, pooling, resize, transpose]
    longest: 78.79ms
basis: {latency: fitted}
# nnemu calibrate may replace this file until you edit it (checksum 68ad4235).
