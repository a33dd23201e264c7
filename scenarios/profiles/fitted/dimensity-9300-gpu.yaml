description: The latencies of dimensity-9300-gpu under ncnn-vulkan
source: Fitted to 12 rows of latencies.csv by nnemu calibrate. The leave-one-family-out error has a median of 17% and a 90th percentile of 71%.

# Only latency was measured. Support, reported performance and compile time are the defaults.
latency:
  fusion: true
  float32_as_float16: true
  channel_multiple: 8
  overlap: 0.5
  dispatch: 8.238ms
  transfer: 3.264 GB/s
  per_operation: 71.86us
  memory: 84.12 GB/s
  weights: 30.64 GB/s
  activation_memory: {size: 2097152 B, spill: 56.82 GB/s}
  compute: 1.207 TOPS
  class_rates:
    convolution: {float16: 1.207 TOPS, int8: 1.041 TOPS, w8a16: 1.041 TOPS}
    convolution_3x3: {float16: 2.351 TOPS, int8: 1.939 TOPS, w8a16: 1.939 TOPS}
    pointwise_convolution: {float16: 1.036 TOPS, int8: 873.1 GOPS, w8a16: 873.1 GOPS}
    depthwise_convolution: {float16: 142.4 GOPS, int8: 119.5 GOPS, w8a16: 119.5 GOPS}
    large_depthwise_convolution: {float16: 120.8 GOPS, int8: 104 GOPS, w8a16: 104 GOPS}
    matrix_product: {float16: 748.2 GOPS, int8: 637.7 GOPS, w8a16: 637.7 GOPS}
    activation_product: {float16: 469.5 GOPS, int8: 398.6 GOPS, w8a16: 398.6 GOPS}
    recurrent: {float16: 37.8 GOPS, int8: 31.82 GOPS, w8a16: 31.82 GOPS}
    elementwise: {float16: 53.55 GOPS, int8: 43.3 GOPS, w8a16: 43.3 GOPS}
    division: {float16: 38.72 GOPS, int8: 31.24 GOPS, w8a16: 31.24 GOPS}
    transcendental: {float16: 39.39 GOPS, int8: 31.81 GOPS, w8a16: 31.81 GOPS}
    conversion: {float16: 38.72 GOPS, int8: 31.24 GOPS, w8a16: 31.24 GOPS}
    softmax: {float16: 5.311 GOPS, int8: 4.257 GOPS, w8a16: 4.257 GOPS}
    normalization: {float16: 7.911 GOPS, int8: 6.165 GOPS, w8a16: 6.165 GOPS}
    reduction: {float16: 10.51 GOPS, int8: 8.431 GOPS, w8a16: 8.431 GOPS}
    pooling: {float16: 80.7 GOPS, int8: 65.2 GOPS, w8a16: 65.2 GOPS}
    resize: {float16: 13.12 GOPS, int8: 10.53 GOPS, w8a16: 10.53 GOPS}
    transpose: {float16: 8.019 GOPS, int8: 6.433 GOPS, w8a16: 6.433 GOPS}
    copy: {float16: 21.86 GOPS, int8: 17.49 GOPS, w8a16: 17.49 GOPS}
    other: {float16: 1.321 GOPS, int8: 1.058 GOPS, w8a16: 1.058 GOPS}
  accuracy:
    low: 0.439
    high: 2.28
    precisions: [float16]
    classes: [convolution, convolution_3x3, pointwise_convolution, normalization]
    longest: 31.85ms
basis: {latency: fitted}
# nnemu calibrate may replace this file until you edit it (checksum 8dfea558).
