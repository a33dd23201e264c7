description: The latencies of pixel-6-cpu under tflite-1-thread
source: Fitted to 15 rows of latencies.csv by nnemu calibrate. The leave-one-family-out error has a median of 45% and a 90th percentile of 61%.

# Only latency was measured. Support, reported performance and compile time are the defaults.
latency:
  fusion: true
  channel_multiple: 8
  overlap: 0.5
  dispatch: 30.15us
  transfer: 27.59 GB/s
  per_operation: 4.046us
  memory: 44.07 GB/s
  weights: 25.64 GB/s
  activation_memory: {size: 4194304 B, spill: 21.82 GB/s}
  compute: 116.9 GOPS
  class_rates:
    convolution: {float32: 116.9 GOPS, float16: 194.5 GOPS, int8: 310 GOPS, w8a16: 97.47 GOPS}
    convolution_3x3: {float32: 165.3 GOPS, float16: 275 GOPS, int8: 437.7 GOPS, w8a16: 137.9 GOPS}
    pointwise_convolution: {float32: 125.8 GOPS, float16: 208.9 GOPS, int8: 333.7 GOPS, w8a16: 104.9 GOPS}
    depthwise_convolution: {float32: 6.667 GOPS, float16: 11.12 GOPS, int8: 14.91 GOPS, w8a16: 5.554 GOPS}
    large_depthwise_convolution: {float32: 1.175 GOPS, float16: 1.96 GOPS, int8: 2.257 GOPS, w8a16: 979.1 MOPS}
    matrix_product: {float32: 49.13 GOPS, float16: 81.94 GOPS, int8: 122 GOPS, w8a16: 40.93 GOPS}
    activation_product: {float32: 56.55 GOPS, float16: 94.16 GOPS, int8: 148.6 GOPS, w8a16: 47.14 GOPS}
    recurrent: {float32: 9.554 GOPS, float16: 15.93 GOPS, int8: 24.94 GOPS, w8a16: 7.961 GOPS}
    elementwise: {float32: 7.979 GOPS, float16: 11.29 GOPS, int8: 15.2 GOPS, w8a16: 5.737 GOPS}
    division: {float32: 2.946 GOPS, float16: 4.195 GOPS, int8: 5.589 GOPS, w8a16: 2.109 GOPS}
    transcendental: {float32: 1.081 GOPS, float16: 1.542 GOPS, int8: 2.085 GOPS, w8a16: 773 MOPS}
    conversion: {float32: 5.582 GOPS, float16: 7.926 GOPS, int8: 10.53 GOPS, w8a16: 4.003 GOPS}
    softmax: {float32: 804.4 MOPS, float16: 1.148 GOPS, int8: 1.557 GOPS, w8a16: 575 MOPS}
    normalization: {float32: 1.622 GOPS, float16: 2.313 GOPS, int8: 3.067 GOPS, w8a16: 1.16 GOPS}
    reduction: {float32: 4.189 GOPS, float16: 5.958 GOPS, int8: 7.944 GOPS, w8a16: 3.001 GOPS}
    pooling: {float32: 12.76 GOPS, float16: 17.94 GOPS, int8: 23.19 GOPS, w8a16: 9.209 GOPS}
    resize: {float32: 1.313 GOPS, float16: 1.873 GOPS, int8: 2.527 GOPS, w8a16: 938.7 MOPS}
    transpose: {float32: 1.252 GOPS, float16: 1.787 GOPS, int8: 2.462 GOPS, w8a16: 895.3 MOPS}
    copy: {float32: 7.194 GOPS, float16: 10.19 GOPS, int8: 13.46 GOPS, w8a16: 5.166 GOPS}
    other: {float32: 424.2 MOPS, float16: 605.7 MOPS, int8: 814.9 MOPS, w8a16: 303.1 MOPS}
  accuracy:
    low: 0.395
    high: 2.53
    precisions: [int8]
    classes: [convolution, pointwise_convolution, depthwise_convolution, large_depthwise_convolution, matrix_product, activation_product, elementwise, transcendental]
    longest: 314.9ms
basis: {latency: fitted}
# nnemu calibrate may replace this file until you edit it (checksum e0a319f4).
