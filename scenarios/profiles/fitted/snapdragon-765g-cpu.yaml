description: The latencies of snapdragon-765g-cpu under ncnn-4-threads
source: Fitted to 19 rows of latencies.csv by nnemu calibrate. The leave-one-family-out error has a median of 14% and a 90th percentile of 44%.

# Only latency was measured. Support, reported performance and compile time are the defaults.
latency:
  fusion: true
  channel_multiple: 8
  overlap: 0.5
  dispatch: 137.6us
  transfer: 16.59 GB/s
  per_operation: 56.97us
  memory: 33.18 GB/s
  weights: 23.68 GB/s
  activation_memory: {size: 4194304 B, spill: 16.95 GB/s}
  compute: 31.73 GOPS
  class_rates:
    convolution: {float32: 31.73 GOPS, float16: 68.2 GOPS, int8: 61.18 GOPS, w8a16: 26.42 GOPS}
    convolution_3x3: {float32: 71.52 GOPS, float16: 184.8 GOPS, int8: 126.7 GOPS, w8a16: 59.53 GOPS}
    pointwise_convolution: {float32: 49.08 GOPS, float16: 97.73 GOPS, int8: 108.8 GOPS, w8a16: 40.88 GOPS}
    depthwise_convolution: {float32: 9.58 GOPS, float16: 20.76 GOPS, int8: 20.59 GOPS, w8a16: 7.981 GOPS}
    large_depthwise_convolution: {float32: 5.892 GOPS, float16: 13.96 GOPS, int8: 12.65 GOPS, w8a16: 4.909 GOPS}
    matrix_product: {float32: 11.79 GOPS, float16: 21.28 GOPS, int8: 24.6 GOPS, w8a16: 9.815 GOPS}
    activation_product: {float32: 16.18 GOPS, float16: 32.27 GOPS, int8: 33.49 GOPS, w8a16: 13.48 GOPS}
    recurrent: {float32: 4.542 GOPS, float16: 9.082 GOPS, int8: 9.378 GOPS, w8a16: 3.785 GOPS}
    elementwise: {float32: 3.101 GOPS, float16: 5.382 GOPS, int8: 4.474 GOPS, w8a16: 2.214 GOPS}
    division: {float32: 1.3 GOPS, float16: 2.249 GOPS, int8: 1.872 GOPS, w8a16: 928.6 MOPS}
    transcendental: {float32: 317.4 MOPS, float16: 541.2 MOPS, int8: 456.6 MOPS, w8a16: 226.7 MOPS}
    conversion: {float32: 2.479 GOPS, float16: 4.29 GOPS, int8: 3.57 GOPS, w8a16: 1.77 GOPS}
    softmax: {float32: 317.9 MOPS, float16: 550 MOPS, int8: 457.6 MOPS, w8a16: 227.1 MOPS}
    normalization: {float32: 1.001 GOPS, float16: 1.769 GOPS, int8: 1.459 GOPS, w8a16: 715.2 MOPS}
    reduction: {float32: 1.853 GOPS, float16: 3.21 GOPS, int8: 2.669 GOPS, w8a16: 1.323 GOPS}
    pooling: {float32: 6.138 GOPS, float16: 10.56 GOPS, int8: 8.838 GOPS, w8a16: 4.388 GOPS}
    resize: {float32: 575.2 MOPS, float16: 1 GOPS, int8: 828.2 MOPS, w8a16: 410.8 MOPS}
    transpose: {float32: 494 MOPS, float16: 861.4 MOPS, int8: 711.5 MOPS, w8a16: 352.8 MOPS}
    copy: {float32: 3.139 GOPS, float16: 5.394 GOPS, int8: 4.522 GOPS, w8a16: 2.241 GOPS}
    other: {float32: 185.7 MOPS, float16: 322.2 MOPS, int8: 267.2 MOPS, w8a16: 132.6 MOPS}
  accuracy:
    low: 0.568
    high: 1.76
    precisions: [float16, int8]
    classes: [convolution, convolution_3x3, pointwise_convolution, depthwise_convolution, large_depthwise_convolution, matrix_product, elementwise, normalization, pooling, copy]
    longest: 1.363s
basis: {latency: fitted}
# nnemu calibrate may replace this file until you edit it (checksum 3cb3878d).
