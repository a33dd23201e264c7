description: The latencies of pixel-6-cpu under tflite-1-thread
source: Fitted to 15 rows of latencies.csv by nnemu calibrate. The leave-one-family-out error has a median of 30% and a 90th percentile of 55%.

# Whatever is not given here was not measured, and has its default.
latency:
  fusion: true
  channel_multiple: 16
  overlap: 0.5
  dispatch: 13.6us
  transfer: 26.05 GB/s
  per_operation: 3.349us
  memory: 39.71 GB/s
  weights: 23.48 GB/s
  activation_memory: {size: 4194304 B, spill: 20.1 GB/s}
  compute: 107.6 GOPS
  class_rates:
    convolution: {float32: 107.6 GOPS, float16: 179.2 GOPS, int8: 285.9 GOPS, w8a16: 89.72 GOPS}
    convolution_3x3: {float32: 154.9 GOPS, float16: 257.7 GOPS, int8: 410.6 GOPS, w8a16: 129.1 GOPS}
    first_convolution: {float32: 54.78 GOPS, float16: 91.25 GOPS, int8: 146.2 GOPS, w8a16: 45.66 GOPS}
    pointwise_convolution: {float32: 120.1 GOPS, float16: 199.4 GOPS, int8: 321.2 GOPS, w8a16: 100.1 GOPS}
    depthwise_convolution: {float32: 7.166 GOPS, float16: 11.95 GOPS, int8: 15.99 GOPS, w8a16: 5.971 GOPS}
    large_depthwise_convolution: {float32: 1.259 GOPS, float16: 2.1 GOPS, int8: 2.257 GOPS, w8a16: 1.049 GOPS}
    matrix_product: {float32: 54.02 GOPS, float16: 90.07 GOPS, int8: 136.8 GOPS, w8a16: 45.01 GOPS}
    activation_product: {float32: 73.89 GOPS, float16: 123 GOPS, int8: 194.4 GOPS, w8a16: 61.59 GOPS}
    recurrent: {float32: 26.97 GOPS, float16: 44.98 GOPS, int8: 71.51 GOPS, w8a16: 22.47 GOPS}
    elementwise: {float32: 6.128 GOPS, float16: 8.704 GOPS, int8: 12.1 GOPS, w8a16: 4.394 GOPS}
    division: {float32: 2.331 GOPS, float16: 3.323 GOPS, int8: 4.495 GOPS, w8a16: 1.667 GOPS}
    transcendental: {float32: 1.158 GOPS, float16: 1.652 GOPS, int8: 2.311 GOPS, w8a16: 828.2 MOPS}
    conversion: {float32: 4.526 GOPS, float16: 6.442 GOPS, int8: 8.679 GOPS, w8a16: 3.241 GOPS}
    softmax: {float32: 1.231 GOPS, float16: 1.757 GOPS, int8: 2.404 GOPS, w8a16: 880.2 MOPS}
    normalization: {float32: 1.973 GOPS, float16: 2.813 GOPS, int8: 3.766 GOPS, w8a16: 1.411 GOPS}
    reduction: {float32: 3.46 GOPS, float16: 4.929 GOPS, int8: 6.652 GOPS, w8a16: 2.476 GOPS}
    pooling: {float32: 10.8 GOPS, float16: 15.25 GOPS, int8: 19.96 GOPS, w8a16: 7.772 GOPS}
    resize: {float32: 1.044 GOPS, float16: 1.491 GOPS, int8: 2.038 GOPS, w8a16: 746.3 MOPS}
    transpose: {float32: 977.5 MOPS, float16: 1.396 GOPS, int8: 1.944 GOPS, w8a16: 698.5 MOPS}
    copy: {float32: 5.675 GOPS, float16: 8.069 GOPS, int8: 10.83 GOPS, w8a16: 4.066 GOPS}
    other: {float32: 342.3 MOPS, float16: 488.8 MOPS, int8: 665.7 MOPS, w8a16: 244.5 MOPS}
  accuracy:
    low: 0.568
    high: 1.76
    precisions: [int8]
    classes: [convolution, first_convolution, pointwise_convolution, depthwise_convolution, large_depthwise_convolution, matrix_product, activation_product, elementwise, transcendental, transpose]
    longest: 314.9ms
basis: {latency: fitted}
# nnemu calibrate may replace this file until you edit it (checksum d5700162).
