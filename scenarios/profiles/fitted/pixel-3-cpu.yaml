description: The latencies of pixel-3-cpu under tflite-4-threads
source: Fitted to 15 rows of latencies.csv by nnemu calibrate. The leave-one-family-out error has a median of 7.9% and a 90th percentile of 34%.

# Only latency was measured. Support, reported performance and compile time are the defaults.
latency:
  fusion: true
  channel_multiple: 8
  overlap: 0.5
  dispatch: 38.5us
  transfer: 21.1 GB/s
  per_operation: 6.496us
  memory: 33.19 GB/s
  weights: 19.46 GB/s
  activation_memory: {size: 4194304 B, spill: 16.62 GB/s}
  compute: 47.78 GOPS
  class_rates:
    convolution: {float32: 47.78 GOPS, float16: 76.14 GOPS, int8: 82.58 GOPS, w8a16: 37.93 GOPS}
    convolution_3x3: {float32: 45.55 GOPS, float16: 74.92 GOPS, int8: 78.84 GOPS, w8a16: 37.18 GOPS}
    pointwise_convolution: {float32: 67.52 GOPS, float16: 105.3 GOPS, int8: 118.3 GOPS, w8a16: 52.6 GOPS}
    depthwise_convolution: {float32: 5.931 GOPS, float16: 8.902 GOPS, int8: 8.909 GOPS, w8a16: 4.445 GOPS}
    large_depthwise_convolution: {float32: 2.375 GOPS, float16: 3.578 GOPS, int8: 3.624 GOPS, w8a16: 1.788 GOPS}
    matrix_product: {float32: 33.28 GOPS, float16: 52.21 GOPS, int8: 57.04 GOPS, w8a16: 26.04 GOPS}
    activation_product: {float32: 28.26 GOPS, float16: 44.29 GOPS, int8: 48.34 GOPS, w8a16: 22.12 GOPS}
    recurrent: {float32: 6 GOPS, float16: 9.398 GOPS, int8: 10.26 GOPS, w8a16: 4.697 GOPS}
    elementwise: {float32: 2.942 GOPS, float16: 4.07 GOPS, int8: 3.627 GOPS, w8a16: 2.03 GOPS}
    division: {float32: 1.282 GOPS, float16: 1.771 GOPS, int8: 1.584 GOPS, w8a16: 885.2 MOPS}
    transcendental: {float32: 328.4 MOPS, float16: 454.1 MOPS, int8: 407.1 MOPS, w8a16: 227.1 MOPS}
    conversion: {float32: 2.439 GOPS, float16: 3.372 GOPS, int8: 3.017 GOPS, w8a16: 1.684 GOPS}
    softmax: {float32: 318.1 MOPS, float16: 439.1 MOPS, int8: 392.6 MOPS, w8a16: 219.5 MOPS}
    normalization: {float32: 712.5 MOPS, float16: 984.6 MOPS, int8: 881.2 MOPS, w8a16: 492.3 MOPS}
    reduction: {float32: 1.823 GOPS, float16: 2.52 GOPS, int8: 2.253 GOPS, w8a16: 1.258 GOPS}
    pooling: {float32: 5.623 GOPS, float16: 7.79 GOPS, int8: 6.976 GOPS, w8a16: 3.893 GOPS}
    resize: {float32: 564.1 MOPS, float16: 779.1 MOPS, int8: 695.8 MOPS, w8a16: 389.4 MOPS}
    transpose: {float32: 489.1 MOPS, float16: 675.5 MOPS, int8: 602.8 MOPS, w8a16: 337.5 MOPS}
    copy: {float32: 3.174 GOPS, float16: 4.391 GOPS, int8: 3.934 GOPS, w8a16: 2.192 GOPS}
    other: {float32: 182.6 MOPS, float16: 252.2 MOPS, int8: 225.3 MOPS, w8a16: 126.1 MOPS}
  accuracy:
    low: 0.455
    high: 2.2
    precisions: [float32, int8]
    classes: [convolution, convolution_3x3, pointwise_convolution, depthwise_convolution, pooling]
    longest: 486ms
basis: {latency: fitted}
# nnemu calibrate may replace this file until you edit it (checksum a6b9827a).
