description: The latencies of pixel-3-gpu under tflite
source: Fitted to 7 rows of latencies.csv by nnemu calibrate. The leave-one-family-out error has a median of 127% and a 90th percentile of 359%.

# Only latency was measured. Support, reported performance and compile time are the defaults.
latency:
  fusion: true
  float32_as_float16: true
  channel_multiple: 8
  overlap: 0.5
  dispatch: 664.8us
  transfer: 2.397 GB/s
  per_operation: 20.88us
  memory: 22.36 GB/s
  weights: 12.64 GB/s
  activation_memory: {size: 2097152 B, spill: 24.3 GB/s}
  compute: 284.2 GOPS
  class_rates:
    convolution: {float16: 284.2 GOPS, int8: 283.4 GOPS, w8a16: 283.4 GOPS}
    convolution_3x3: {float16: 285 GOPS, int8: 298.5 GOPS, w8a16: 298.5 GOPS}
    pointwise_convolution: {float16: 275.6 GOPS, int8: 264.6 GOPS, w8a16: 264.6 GOPS}
    depthwise_convolution: {float16: 50.15 GOPS, int8: 48.61 GOPS, w8a16: 48.61 GOPS}
    large_depthwise_convolution: {float16: 53.74 GOPS, int8: 51.16 GOPS, w8a16: 51.16 GOPS}
    matrix_product: {float16: 259.4 GOPS, int8: 239.3 GOPS, w8a16: 239.3 GOPS}
    activation_product: {float16: 133.4 GOPS, int8: 127.7 GOPS, w8a16: 127.7 GOPS}
    recurrent: {float16: 13.49 GOPS, int8: 12.94 GOPS, w8a16: 12.94 GOPS}
    elementwise: {float16: 25.55 GOPS, int8: 23.32 GOPS, w8a16: 23.32 GOPS}
    division: {float16: 17.39 GOPS, int8: 16.06 GOPS, w8a16: 16.06 GOPS}
    transcendental: {float16: 18.58 GOPS, int8: 17.01 GOPS, w8a16: 17.01 GOPS}
    conversion: {float16: 17.39 GOPS, int8: 16.06 GOPS, w8a16: 16.06 GOPS}
    softmax: {float16: 2.388 GOPS, int8: 2.195 GOPS, w8a16: 2.195 GOPS}
    normalization: {float16: 2.69 GOPS, int8: 2.471 GOPS, w8a16: 2.471 GOPS}
    reduction: {float16: 4.645 GOPS, int8: 4.287 GOPS, w8a16: 4.287 GOPS}
    pooling: {float16: 34.76 GOPS, int8: 32.22 GOPS, w8a16: 32.22 GOPS}
    resize: {float16: 5.806 GOPS, int8: 5.358 GOPS, w8a16: 5.358 GOPS}
    transpose: {float16: 3.694 GOPS, int8: 3.381 GOPS, w8a16: 3.381 GOPS}
    copy: {float16: 9.416 GOPS, int8: 8.693 GOPS, w8a16: 8.693 GOPS}
    other: {float16: 581 MOPS, int8: 536 MOPS, w8a16: 536 MOPS}
  accuracy:
    low: 0.198
    high: 5.06
    precisions: [float16]
    classes: [convolution, convolution_3x3, pointwise_convolution, depthwise_convolution]
    longest: 93ms
basis: {latency: fitted}
# nnemu calibrate may replace this file until you edit it (checksum 88fef88e).
