description: The latencies of dimensity-9300-gpu under ncnn-vulkan
source: Fitted to 12 rows of latencies.csv by nnemu calibrate. The leave-one-family-out error has a median of 15% and a 90th percentile of 53%.

# Whatever is not given here was not measured, and has its default.
latency:
  fusion: true
  float32_as_float16: true
  channel_multiple: 8
  overlap: 0.5
  dispatch: 8.654ms
  transfer: 3.236 GB/s
  per_operation: 63.74us
  memory: 64.96 GB/s
  weights: 39.42 GB/s
  activation_memory: {size: 2097152 B, spill: 55.31 GB/s}
  compute: 1.374 TOPS
  class_rates:
    convolution: {float16: 1.374 TOPS, int8: 1.226 TOPS, w8a16: 1.226 TOPS}
    convolution_3x3: {float16: 2.092 TOPS, int8: 1.805 TOPS, w8a16: 1.805 TOPS}
    first_convolution: {float16: 665 GOPS, int8: 596.9 GOPS, w8a16: 596.9 GOPS}
    pointwise_convolution: {float16: 1.028 TOPS, int8: 905.9 GOPS, w8a16: 905.9 GOPS}
    depthwise_convolution: {float16: 112.2 GOPS, int8: 102.6 GOPS, w8a16: 102.6 GOPS}
    large_depthwise_convolution: {float16: 105.1 GOPS, int8: 97.95 GOPS, w8a16: 97.95 GOPS}
    matrix_product: {float16: 776.1 GOPS, int8: 688.8 GOPS, w8a16: 688.8 GOPS}
    activation_product: {float16: 497.9 GOPS, int8: 440.5 GOPS, w8a16: 440.5 GOPS}
    recurrent: {float16: 37.45 GOPS, int8: 32.89 GOPS, w8a16: 32.89 GOPS}
    elementwise: {float16: 56.69 GOPS, int8: 46.63 GOPS, w8a16: 46.63 GOPS}
    division: {float16: 41.87 GOPS, int8: 34.31 GOPS, w8a16: 34.31 GOPS}
    transcendental: {float16: 42.56 GOPS, int8: 34.9 GOPS, w8a16: 34.9 GOPS}
    conversion: {float16: 41.87 GOPS, int8: 34.31 GOPS, w8a16: 34.31 GOPS}
    softmax: {float16: 5.74 GOPS, int8: 4.672 GOPS, w8a16: 4.672 GOPS}
    normalization: {float16: 7.962 GOPS, int8: 6.262 GOPS, w8a16: 6.262 GOPS}
    reduction: {float16: 11.67 GOPS, int8: 9.473 GOPS, w8a16: 9.473 GOPS}
    pooling: {float16: 86.35 GOPS, int8: 70.69 GOPS, w8a16: 70.69 GOPS}
    resize: {float16: 14.22 GOPS, int8: 11.59 GOPS, w8a16: 11.59 GOPS}
    transpose: {float16: 8.678 GOPS, int8: 7.07 GOPS, w8a16: 7.07 GOPS}
    copy: {float16: 23.97 GOPS, int8: 19.4 GOPS, w8a16: 19.4 GOPS}
    other: {float16: 1.434 GOPS, int8: 1.166 GOPS, w8a16: 1.166 GOPS}
  accuracy:
    low: 0.568
    high: 1.76
    precisions: [float16]
    classes: [convolution, convolution_3x3, pointwise_convolution, depthwise_convolution, normalization]
    longest: 31.85ms
basis: {latency: fitted}
# nnemu calibrate may replace this file until you edit it (checksum fc2dcdc9).
