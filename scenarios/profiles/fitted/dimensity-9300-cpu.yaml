description: The latencies of dimensity-9300-cpu under ncnn-4-threads
source: Fitted to 19 rows of latencies.csv by nnemu calibrate. The leave-one-family-out error has a median of 13% and a 90th percentile of 47%.

# Only latency was measured. Support, reported performance and compile time are the defaults.
latency:
  fusion: true
  channel_multiple: 8
  overlap: 0.5
  dispatch: 48.4us
  transfer: 51.22 GB/s
  per_operation: 12.06us
  memory: 111.8 GB/s
  weights: 59.07 GB/s
  activation_memory: {size: 4194304 B, spill: 47.53 GB/s}
  compute: 200.5 GOPS
  class_rates:
    convolution: {float32: 200.5 GOPS, float16: 320.2 GOPS, int8: 514.6 GOPS, w8a16: 167.4 GOPS}
    convolution_3x3: {float32: 486.8 GOPS, float16: 914.6 GOPS, int8: 1.109 TOPS, w8a16: 408.1 GOPS}
    pointwise_convolution: {float32: 275.7 GOPS, float16: 411.3 GOPS, int8: 785.2 GOPS, w8a16: 230.5 GOPS}
    depthwise_convolution: {float32: 77.11 GOPS, float16: 125 GOPS, int8: 221.4 GOPS, w8a16: 64.32 GOPS}
    large_depthwise_convolution: {float32: 47.78 GOPS, float16: 84.99 GOPS, int8: 136.1 GOPS, w8a16: 39.84 GOPS}
    matrix_product: {float32: 87.61 GOPS, float16: 119.7 GOPS, int8: 245.8 GOPS, w8a16: 73.04 GOPS}
    activation_product: {float32: 106.2 GOPS, float16: 158.2 GOPS, int8: 296 GOPS, w8a16: 88.63 GOPS}
    recurrent: {float32: 31.14 GOPS, float16: 46.62 GOPS, int8: 87.61 GOPS, w8a16: 25.96 GOPS}
    elementwise: {float32: 14.94 GOPS, float16: 21.47 GOPS, int8: 24.51 GOPS, w8a16: 10.86 GOPS}
    division: {float32: 6.352 GOPS, float16: 9.238 GOPS, int8: 10.66 GOPS, w8a16: 4.569 GOPS}
    transcendental: {float32: 1.6 GOPS, float16: 2.329 GOPS, int8: 2.703 GOPS, w8a16: 1.145 GOPS}
    conversion: {float32: 11.83 GOPS, float16: 17.04 GOPS, int8: 19.58 GOPS, w8a16: 8.564 GOPS}
    softmax: {float32: 1.588 GOPS, float16: 2.326 GOPS, int8: 2.708 GOPS, w8a16: 1.136 GOPS}
    normalization: {float32: 4.638 GOPS, float16: 7.066 GOPS, int8: 7.813 GOPS, w8a16: 3.332 GOPS}
    reduction: {float32: 8.952 GOPS, float16: 12.96 GOPS, int8: 14.94 GOPS, w8a16: 6.458 GOPS}
    pooling: {float32: 27.72 GOPS, float16: 39.01 GOPS, int8: 43.46 GOPS, w8a16: 20.47 GOPS}
    resize: {float32: 2.847 GOPS, float16: 4.171 GOPS, int8: 4.851 GOPS, w8a16: 2.04 GOPS}
    transpose: {float32: 2.456 GOPS, float16: 3.594 GOPS, int8: 4.206 GOPS, w8a16: 1.758 GOPS}
    copy: {float32: 14.75 GOPS, float16: 21.01 GOPS, int8: 24.18 GOPS, w8a16: 10.71 GOPS}
    other: {float32: 926.7 MOPS, float16: 1.362 GOPS, int8: 1.585 GOPS, w8a16: 662.6 MOPS}
  accuracy:
    low: 0.549
    high: 1.82
    precisions: [float16, int8]
    classes: [convolution, convolution_3x3, pointwise_convolution, depthwise_convolution, large_depthwise_convolution, matrix_product, elementwise, normalization, pooling, copy]
    longest: 223.9ms
basis: {latency: fitted}
# nnemu calibrate may replace this file until you edit it (checksum 9db0a807).
