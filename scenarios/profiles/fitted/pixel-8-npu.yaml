description: The latencies of pixel-8-npu under tflite
source: Fitted to 15 rows of latencies.csv by nnemu calibrate. The leave-one-family-out error has a median of 12% and a 90th percentile of 37%.

# Only latency was measured. Support, reported performance and compile time are the defaults.
latency:
  fusion: true
  float32_as_float16: true
  channel_multiple: 32
  tile: 8
  overlap: 1
  dispatch: 443.5us
  transfer: 15.57 GB/s
  per_operation: 2.952us
  memory: 333.9 GB/s
  weights: 36.43 GB/s
  activation_memory: {size: 8388608 B, spill: 41.17 GB/s}
  compute: 7.349 TOPS
  class_rates:
    convolution: {float16: 7.349 TOPS, int8: 18.65 TOPS, w8a16: 11.16 TOPS}
    convolution_3x3: {float16: 7.399 TOPS, int8: 18.75 TOPS, w8a16: 11.24 TOPS}
    pointwise_convolution: {float16: 5.683 TOPS, int8: 14.35 TOPS, w8a16: 8.622 TOPS}
    depthwise_convolution: {float16: 697.1 GOPS, int8: 1.686 TOPS, w8a16: 1.046 TOPS}
    large_depthwise_convolution: {float16: 695.7 GOPS, int8: 1.682 TOPS, w8a16: 1.044 TOPS}
    matrix_product: {float16: 6.669 TOPS, int8: 17.3 TOPS, w8a16: 10.09 TOPS}
    activation_product: {float16: 2.705 TOPS, int8: 6.829 TOPS, w8a16: 4.082 TOPS}
    recurrent: {float16: 133.7 GOPS, int8: 330 GOPS, w8a16: 200.5 GOPS}
    elementwise: {float16: 67.33 GOPS, int8: 133.6 GOPS, w8a16: 67.33 GOPS}
    division: {float16: 3.146 GOPS, int8: 6.333 GOPS, w8a16: 3.146 GOPS}
    transcendental: {float16: 8.984 GOPS, int8: 16.34 GOPS, w8a16: 8.984 GOPS}
    conversion: {float16: 37.49 GOPS, int8: 75.68 GOPS, w8a16: 37.49 GOPS}
    softmax: {float16: 6.411 GOPS, int8: 13.24 GOPS, w8a16: 6.411 GOPS}
    normalization: {float16: 10.31 GOPS, int8: 21.45 GOPS, w8a16: 10.31 GOPS}
    reduction: {float16: 21.46 GOPS, int8: 43.23 GOPS, w8a16: 21.46 GOPS}
    pooling: {float16: 161.2 GOPS, int8: 323.8 GOPS, w8a16: 161.2 GOPS}
    resize: {float16: 16.14 GOPS, int8: 32.51 GOPS, w8a16: 16.14 GOPS}
    transpose: {float16: 17.92 GOPS, int8: 37.69 GOPS, w8a16: 17.92 GOPS}
    copy: {float16: 42.47 GOPS, int8: 85.1 GOPS, w8a16: 42.47 GOPS}
    other: {float16: 1.5 GOPS, int8: 3.018 GOPS, w8a16: 1.5 GOPS}
  accuracy:
    low: 0.535
    high: 1.87
    precisions: [int8]
    classes: [pointwise_convolution, depthwise_convolution, large_depthwise_convolution, matrix_product, elementwise, transcendental, softmax, normalization, transpose]
    longest: 3.8ms
basis: {latency: fitted}
# nnemu calibrate may replace this file until you edit it (checksum bfbcead4).
