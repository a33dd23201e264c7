description: The latencies of pixel-3-cpu under tflite-4-threads
source: Fitted to 15 rows of latencies.csv by nnemu calibrate. The leave-one-family-out error has a median of 15% and a 90th percentile of 35%.

# Whatever is not given here was not measured, and has its default.
latency:
  fusion: true
  channel_multiple: 16
  overlap: 0.5
  dispatch: 16.73us
  transfer: 22.12 GB/s
  per_operation: 4.702us
  memory: 32.7 GB/s
  weights: 19.09 GB/s
  activation_memory: {size: 4194304 B, spill: 16.61 GB/s}
  compute: 48.87 GOPS
  class_rates:
    convolution: {float32: 48.87 GOPS, float16: 77.56 GOPS, int8: 84.54 GOPS, w8a16: 38.64 GOPS}
    convolution_3x3: {float32: 48.33 GOPS, float16: 80.56 GOPS, int8: 85 GOPS, w8a16: 39.98 GOPS}
    first_convolution: {float32: 28.16 GOPS, float16: 43.26 GOPS, int8: 46.87 GOPS, w8a16: 21.6 GOPS}
    pointwise_convolution: {float32: 62.06 GOPS, float16: 96.3 GOPS, int8: 107.5 GOPS, w8a16: 48.09 GOPS}
    depthwise_convolution: {float32: 7.518 GOPS, float16: 10.92 GOPS, int8: 10.86 GOPS, w8a16: 5.453 GOPS}
    large_depthwise_convolution: {float32: 2.98 GOPS, float16: 4.343 GOPS, int8: 4.361 GOPS, w8a16: 2.17 GOPS}
    matrix_product: {float32: 32.75 GOPS, float16: 51.21 GOPS, int8: 56.21 GOPS, w8a16: 25.54 GOPS}
    activation_product: {float32: 38.44 GOPS, float16: 60.08 GOPS, int8: 65.93 GOPS, w8a16: 29.98 GOPS}
    recurrent: {float32: 18.36 GOPS, float16: 28.69 GOPS, int8: 31.48 GOPS, w8a16: 14.32 GOPS}
    elementwise: {float32: 2.307 GOPS, float16: 3.213 GOPS, int8: 2.841 GOPS, w8a16: 1.599 GOPS}
    division: {float32: 1.033 GOPS, float16: 1.435 GOPS, int8: 1.277 GOPS, w8a16: 716.7 MOPS}
    transcendental: {float32: 398.7 MOPS, float16: 553.7 MOPS, int8: 493.3 MOPS, w8a16: 276.8 MOPS}
    conversion: {float32: 2.016 GOPS, float16: 2.804 GOPS, int8: 2.495 GOPS, w8a16: 1.398 GOPS}
    softmax: {float32: 523.3 MOPS, float16: 726.1 MOPS, int8: 645.6 MOPS, w8a16: 362.8 MOPS}
    normalization: {float32: 889.7 MOPS, float16: 1.236 GOPS, int8: 1.1 GOPS, w8a16: 617.4 MOPS}
    reduction: {float32: 1.531 GOPS, float16: 2.127 GOPS, int8: 1.89 GOPS, w8a16: 1.061 GOPS}
    pooling: {float32: 4.811 GOPS, float16: 6.723 GOPS, int8: 5.984 GOPS, w8a16: 3.35 GOPS}
    resize: {float32: 458.3 MOPS, float16: 636.2 MOPS, int8: 565.3 MOPS, w8a16: 317.8 MOPS}
    transpose: {float32: 406.8 MOPS, float16: 564.7 MOPS, int8: 501.7 MOPS, w8a16: 282.1 MOPS}
    copy: {float32: 2.536 GOPS, float16: 3.53 GOPS, int8: 3.144 GOPS, w8a16: 1.758 GOPS}
    other: {float32: 150.7 MOPS, float16: 209.1 MOPS, int8: 185.8 MOPS, w8a16: 104.5 MOPS}
  accuracy:
    low: 0.541
    high: 1.85
    precisions: [float32, int8]
    classes: [convolution, convolution_3x3, first_convolution, pointwise_convolution, depthwise_convolution, pooling]
    longest: 486ms
basis: {latency: fitted}
# nnemu calibrate may replace this file until you edit it (checksum d6eb9c96).
