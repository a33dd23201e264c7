description: The latencies of snapdragon-765g-gpu under ncnn-vulkan
source: Fitted to 12 rows of latencies.csv by nnemu calibrate. The leave-one-family-out error has a median of 15% and a 90th percentile of 60%.

# Whatever is not given here was not measured, and has its default.
latency:
  fusion: true
  float32_as_float16: true
  channel_multiple: 8
  overlap: 0.5
  dispatch: 6.112ms
  transfer: 1.024 GB/s
  per_operation: 84.46us
  memory: 13.09 GB/s
  weights: 7.355 GB/s
  activation_memory: {size: 2097152 B, spill: 13.86 GB/s}
  compute: 52.44 GOPS
  class_rates:
    convolution: {float16: 52.44 GOPS, int8: 50.96 GOPS, w8a16: 50.96 GOPS}
    convolution_3x3: {float16: 77.33 GOPS, int8: 71.73 GOPS, w8a16: 71.73 GOPS}
    first_convolution: {float16: 23.79 GOPS, int8: 23.37 GOPS, w8a16: 23.37 GOPS}
    pointwise_convolution: {float16: 40.12 GOPS, int8: 38.43 GOPS, w8a16: 38.43 GOPS}
    depthwise_convolution: {float16: 7.237 GOPS, int8: 7.28 GOPS, w8a16: 7.28 GOPS}
    large_depthwise_convolution: {float16: 6.741 GOPS, int8: 6.904 GOPS, w8a16: 6.904 GOPS}
    matrix_product: {float16: 30.07 GOPS, int8: 29.07 GOPS, w8a16: 29.07 GOPS}
    activation_product: {float16: 19.03 GOPS, int8: 18.39 GOPS, w8a16: 18.39 GOPS}
    recurrent: {float16: 2.185 GOPS, int8: 2.111 GOPS, w8a16: 2.111 GOPS}
    elementwise: {float16: 7.363 GOPS, int8: 6.285 GOPS, w8a16: 6.285 GOPS}
    division: {float16: 5.4 GOPS, int8: 4.604 GOPS, w8a16: 4.604 GOPS}
    transcendental: {float16: 5.494 GOPS, int8: 4.687 GOPS, w8a16: 4.687 GOPS}
    conversion: {float16: 5.4 GOPS, int8: 4.604 GOPS, w8a16: 4.604 GOPS}
    softmax: {float16: 716.8 MOPS, int8: 610.8 MOPS, w8a16: 610.8 MOPS}
    normalization: {float16: 970.6 MOPS, int8: 793.8 MOPS, w8a16: 793.8 MOPS}
    reduction: {float16: 1.475 GOPS, int8: 1.252 GOPS, w8a16: 1.252 GOPS}
    pooling: {float16: 11.69 GOPS, int8: 9.872 GOPS, w8a16: 9.872 GOPS}
    resize: {float16: 1.788 GOPS, int8: 1.524 GOPS, w8a16: 1.524 GOPS}
    transpose: {float16: 1.087 GOPS, int8: 926.2 MOPS, w8a16: 926.2 MOPS}
    copy: {float16: 3.079 GOPS, int8: 2.6 GOPS, w8a16: 2.6 GOPS}
    other: {float16: 178.3 MOPS, int8: 151.9 MOPS, w8a16: 151.9 MOPS}
  accuracy:
    low: 0.543
    high: 1.84
    precisions: [float16]
    classes: [convolution, convolution_3x3, first_convolution, pointwise_convolution, depthwise_convolution, large_depthwise_convolution, matrix_product, normalization]
    longest: 438.3ms
basis: {latency: fitted}
# nnemu calibrate may replace this file until you edit it (checksum f5b819f1).
