description: The latencies of snapdragon-765g-gpu under ncnn-vulkan
source: Fitted to 12 rows of latencies.csv by nnemu calibrate. The leave-one-family-out error has a median of 14% and a 90th percentile of 57%.

# Only latency was measured. Support, reported performance and compile time are the defaults.
latency:
  fusion: true
  float32_as_float16: true
  channel_multiple: 8
  overlap: 0.5
  dispatch: 6.529ms
  transfer: 614.5 MB/s
  per_operation: 78.1us
  memory: 6.923 GB/s
  weights: 1.682 GB/s
  activation_memory: {size: 2097152 B, spill: 5.714 GB/s}
  compute: 46.79 GOPS
  class_rates:
    convolution: {float16: 46.79 GOPS, int8: 43.12 GOPS, w8a16: 43.12 GOPS}
    convolution_3x3: {float16: 100.4 GOPS, int8: 85.31 GOPS, w8a16: 85.31 GOPS}
    pointwise_convolution: {float16: 43.81 GOPS, int8: 39.05 GOPS, w8a16: 39.05 GOPS}
    depthwise_convolution: {float16: 9.735 GOPS, int8: 8.784 GOPS, w8a16: 8.784 GOPS}
    large_depthwise_convolution: {float16: 8.053 GOPS, int8: 7.479 GOPS, w8a16: 7.479 GOPS}
    matrix_product: {float16: 31.52 GOPS, int8: 28.55 GOPS, w8a16: 28.55 GOPS}
    activation_product: {float16: 19.47 GOPS, int8: 17.65 GOPS, w8a16: 17.65 GOPS}
    recurrent: {float16: 2.268 GOPS, int8: 2.053 GOPS, w8a16: 2.053 GOPS}
    elementwise: {float16: 5.51 GOPS, int8: 4.594 GOPS, w8a16: 4.594 GOPS}
    division: {float16: 3.938 GOPS, int8: 3.287 GOPS, w8a16: 3.287 GOPS}
    transcendental: {float16: 4.011 GOPS, int8: 3.35 GOPS, w8a16: 3.35 GOPS}
    conversion: {float16: 3.938 GOPS, int8: 3.287 GOPS, w8a16: 3.287 GOPS}
    softmax: {float16: 524 MOPS, int8: 437.3 MOPS, w8a16: 437.3 MOPS}
    normalization: {float16: 755.9 MOPS, int8: 606.9 MOPS, w8a16: 606.9 MOPS}
    reduction: {float16: 1.042 GOPS, int8: 869.1 MOPS, w8a16: 869.1 MOPS}
    pooling: {float16: 8.59 GOPS, int8: 7.116 GOPS, w8a16: 7.116 GOPS}
    resize: {float16: 1.303 GOPS, int8: 1.087 GOPS, w8a16: 1.087 GOPS}
    transpose: {float16: 793.2 MOPS, int8: 662.1 MOPS, w8a16: 662.1 MOPS}
    copy: {float16: 2.205 GOPS, int8: 1.83 GOPS, w8a16: 1.83 GOPS}
    other: {float16: 129.9 MOPS, int8: 108.3 MOPS, w8a16: 108.3 MOPS}
  accuracy:
    low: 0.439
    high: 2.28
    precisions: [float16]
    classes: [convolution, convolution_3x3, pointwise_convolution, depthwise_convolution, large_depthwise_convolution, normalization]
    longest: 438.3ms
basis: {latency: fitted}
# nnemu calibrate may replace this file until you edit it (checksum f54fe192).
