description: The latencies of galaxy-s23-cpu under tflite-1-thread
source: Fitted to 15 rows of latencies.csv by nnemu calibrate. The leave-one-family-out error has a median of 45% and a 90th percentile of 63%.

# Only latency was measured. Support, reported performance and compile time are the defaults.
latency:
  fusion: true
  channel_multiple: 8
  overlap: 0.5
  dispatch: 25.44us
  transfer: 31.75 GB/s
  per_operation: 3.153us
  memory: 52 GB/s
  weights: 29.82 GB/s
  activation_memory: {size: 4194304 B, spill: 25.35 GB/s}
  compute: 167.9 GOPS
  class_rates:
    convolution: {float32: 167.9 GOPS, float16: 278.4 GOPS, int8: 444.4 GOPS, w8a16: 140.1 GOPS}
    convolution_3x3: {float32: 237.2 GOPS, float16: 392.6 GOPS, int8: 624.8 GOPS, w8a16: 198 GOPS}
    pointwise_convolution: {float32: 182.6 GOPS, float16: 302 GOPS, int8: 481 GOPS, w8a16: 152.4 GOPS}
    depthwise_convolution: {float32: 8.069 GOPS, float16: 13.46 GOPS, int8: 18.24 GOPS, w8a16: 6.723 GOPS}
    large_depthwise_convolution: {float32: 1.363 GOPS, float16: 2.273 GOPS, int8: 2.649 GOPS, w8a16: 1.136 GOPS}
    matrix_product: {float32: 71.22 GOPS, float16: 118.6 GOPS, int8: 178.4 GOPS, w8a16: 59.36 GOPS}
    activation_product: {float32: 81.37 GOPS, float16: 135.3 GOPS, int8: 214.4 GOPS, w8a16: 67.85 GOPS}
    recurrent: {float32: 12.44 GOPS, float16: 20.74 GOPS, int8: 32.87 GOPS, w8a16: 10.37 GOPS}
    elementwise: {float32: 10.46 GOPS, float16: 14.73 GOPS, int8: 19.76 GOPS, w8a16: 7.551 GOPS}
    division: {float32: 3.86 GOPS, float16: 5.485 GOPS, int8: 7.333 GOPS, w8a16: 2.767 GOPS}
    transcendental: {float32: 1.438 GOPS, float16: 2.049 GOPS, int8: 2.757 GOPS, w8a16: 1.029 GOPS}
    conversion: {float32: 7.288 GOPS, float16: 10.31 GOPS, int8: 13.72 GOPS, w8a16: 5.24 GOPS}
    softmax: {float32: 1.061 GOPS, float16: 1.513 GOPS, int8: 2.059 GOPS, w8a16: 758.4 MOPS}
    normalization: {float32: 2.126 GOPS, float16: 3.028 GOPS, int8: 4.03 GOPS, w8a16: 1.522 GOPS}
    reduction: {float32: 5.482 GOPS, float16: 7.775 GOPS, int8: 10.39 GOPS, w8a16: 3.935 GOPS}
    pooling: {float32: 16.43 GOPS, float16: 22.93 GOPS, int8: 29.52 GOPS, w8a16: 11.93 GOPS}
    resize: {float32: 1.728 GOPS, float16: 2.463 GOPS, int8: 3.341 GOPS, w8a16: 1.236 GOPS}
    transpose: {float32: 1.654 GOPS, float16: 2.358 GOPS, int8: 3.265 GOPS, w8a16: 1.183 GOPS}
    copy: {float32: 9.365 GOPS, float16: 13.21 GOPS, int8: 17.44 GOPS, w8a16: 6.747 GOPS}
    other: {float32: 558.4 MOPS, float16: 797.1 MOPS, int8: 1.078 GOPS, w8a16: 399.1 MOPS}
  accuracy:
    low: 0.395
    high: 2.53
    precisions: [int8]
    classes: [convolution, pointwise_convolution, depthwise_convolution, large_depthwise_convolution, matrix_product, activation_product, elementwise, transcendental]
    longest: 243.9ms
basis: {latency: fitted}
# nnemu calibrate may replace this file until you edit it (checksum c9c653dc).
