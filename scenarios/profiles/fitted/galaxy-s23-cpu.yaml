description: The latencies of galaxy-s23-cpu under tflite-1-thread
source: Fitted to 15 rows of latencies.csv by nnemu calibrate. The leave-one-family-out error has a median of 33% and a 90th percentile of 54%.

# Whatever is not given here was not measured, and has its default.
latency:
  fusion: true
  channel_multiple: 16
  overlap: 0.5
  dispatch: 11.55us
  transfer: 29.16 GB/s
  per_operation: 2.523us
  memory: 45.24 GB/s
  weights: 26.55 GB/s
  activation_memory: {size: 4194304 B, spill: 22.67 GB/s}
  compute: 154.9 GOPS
  class_rates:
    convolution: {float32: 154.9 GOPS, float16: 257.1 GOPS, int8: 410.7 GOPS, w8a16: 129.3 GOPS}
    convolution_3x3: {float32: 222.6 GOPS, float16: 368.9 GOPS, int8: 587.3 GOPS, w8a16: 185.8 GOPS}
    first_convolution: {float32: 78.77 GOPS, float16: 131 GOPS, int8: 210.6 GOPS, w8a16: 65.68 GOPS}
    pointwise_convolution: {float32: 172.1 GOPS, float16: 284.9 GOPS, int8: 457.3 GOPS, w8a16: 143.6 GOPS}
    depthwise_convolution: {float32: 8.683 GOPS, float16: 14.48 GOPS, int8: 19.59 GOPS, w8a16: 7.234 GOPS}
    large_depthwise_convolution: {float32: 1.454 GOPS, float16: 2.425 GOPS, int8: 2.647 GOPS, w8a16: 1.212 GOPS}
    matrix_product: {float32: 78.67 GOPS, float16: 130.9 GOPS, int8: 200.3 GOPS, w8a16: 65.58 GOPS}
    activation_product: {float32: 106.5 GOPS, float16: 176.9 GOPS, int8: 280.3 GOPS, w8a16: 88.79 GOPS}
    recurrent: {float32: 35.26 GOPS, float16: 58.77 GOPS, int8: 94.43 GOPS, w8a16: 29.39 GOPS}
    elementwise: {float32: 8.214 GOPS, float16: 11.61 GOPS, int8: 16.09 GOPS, w8a16: 5.907 GOPS}
    division: {float32: 3.105 GOPS, float16: 4.419 GOPS, int8: 6 GOPS, w8a16: 2.223 GOPS}
    transcendental: {float32: 1.571 GOPS, float16: 2.239 GOPS, int8: 3.116 GOPS, w8a16: 1.124 GOPS}
    conversion: {float32: 6.01 GOPS, float16: 8.526 GOPS, int8: 11.51 GOPS, w8a16: 4.313 GOPS}
    softmax: {float32: 1.647 GOPS, float16: 2.347 GOPS, int8: 3.224 GOPS, w8a16: 1.178 GOPS}
    normalization: {float32: 2.625 GOPS, float16: 3.738 GOPS, int8: 5.021 GOPS, w8a16: 1.879 GOPS}
    reduction: {float32: 4.603 GOPS, float16: 6.54 GOPS, int8: 8.852 GOPS, w8a16: 3.299 GOPS}
    pooling: {float32: 14.14 GOPS, float16: 19.83 GOPS, int8: 25.87 GOPS, w8a16: 10.23 GOPS}
    resize: {float32: 1.396 GOPS, float16: 1.992 GOPS, int8: 2.739 GOPS, w8a16: 998.3 MOPS}
    transpose: {float32: 1.313 GOPS, float16: 1.874 GOPS, int8: 2.625 GOPS, w8a16: 938.8 MOPS}
    copy: {float32: 7.52 GOPS, float16: 10.65 GOPS, int8: 14.32 GOPS, w8a16: 5.403 GOPS}
    other: {float32: 457.7 MOPS, float16: 653.4 MOPS, int8: 895.1 MOPS, w8a16: 327 MOPS}
  accuracy:
    low: 0.552
    high: 1.81
    precisions: [int8]
    classes: [convolution, first_convolution, pointwise_convolution, depthwise_convolution, large_depthwise_convolution, matrix_product, activation_product, elementwise, transcendental, transpose]
    longest: 243.9ms
basis: {latency: fitted}
# nnemu calibrate may replace this file until you edit it (checksum 868452a0).
