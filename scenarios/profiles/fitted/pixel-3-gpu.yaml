description: The latencies of pixel-3-gpu under tflite
source: Fitted to 7 rows of latencies.csv by nnemu calibrate. The leave-one-family-out error has a median of 142% and a 90th percentile of 401%.

# Whatever is not given here was not measured, and has its default.
latency:
  fusion: true
  float32_as_float16: true
  channel_multiple: 8
  overlap: 0.5
  dispatch: 617.3us
  transfer: 2.491 GB/s
  per_operation: 22.66us
  memory: 27.42 GB/s
  weights: 17.3 GB/s
  activation_memory: {size: 2097152 B, spill: 28.94 GB/s}
  compute: 307.8 GOPS
  class_rates:
    convolution: {float16: 307.8 GOPS, int8: 302.7 GOPS, w8a16: 302.7 GOPS}
    convolution_3x3: {float16: 282.8 GOPS, int8: 296.6 GOPS, w8a16: 296.6 GOPS}
    first_convolution: {float16: 148.2 GOPS, int8: 146 GOPS, w8a16: 146 GOPS}
    pointwise_convolution: {float16: 249.6 GOPS, int8: 239.8 GOPS, w8a16: 239.8 GOPS}
    depthwise_convolution: {float16: 49.75 GOPS, int8: 47.34 GOPS, w8a16: 47.34 GOPS}
    large_depthwise_convolution: {float16: 54.67 GOPS, int8: 50.79 GOPS, w8a16: 50.79 GOPS}
    matrix_product: {float16: 213.6 GOPS, int8: 198.9 GOPS, w8a16: 198.9 GOPS}
    activation_product: {float16: 122.3 GOPS, int8: 117 GOPS, w8a16: 117 GOPS}
    recurrent: {float16: 12.85 GOPS, int8: 12.3 GOPS, w8a16: 12.3 GOPS}
    elementwise: {float16: 23.87 GOPS, int8: 21.94 GOPS, w8a16: 21.94 GOPS}
    division: {float16: 16.71 GOPS, int8: 15.55 GOPS, w8a16: 15.55 GOPS}
    transcendental: {float16: 17.57 GOPS, int8: 16.2 GOPS, w8a16: 16.2 GOPS}
    conversion: {float16: 16.71 GOPS, int8: 15.55 GOPS, w8a16: 15.55 GOPS}
    softmax: {float16: 2.258 GOPS, int8: 2.094 GOPS, w8a16: 2.094 GOPS}
    normalization: {float16: 2.588 GOPS, int8: 2.39 GOPS, w8a16: 2.39 GOPS}
    reduction: {float16: 4.493 GOPS, int8: 4.178 GOPS, w8a16: 4.178 GOPS}
    pooling: {float16: 33.25 GOPS, int8: 31.1 GOPS, w8a16: 31.1 GOPS}
    resize: {float16: 5.578 GOPS, int8: 5.184 GOPS, w8a16: 5.184 GOPS}
    transpose: {float16: 3.486 GOPS, int8: 3.217 GOPS, w8a16: 3.217 GOPS}
    copy: {float16: 9.094 GOPS, int8: 8.46 GOPS, w8a16: 8.46 GOPS}
    other: {float16: 558.1 MOPS, int8: 518.5 MOPS, w8a16: 518.5 MOPS}
  accuracy:
    low: 0.352
    high: 2.84
    precisions: [float16]
    classes: [convolution, convolution_3x3, pointwise_convolution, depthwise_convolution]
    longest: 93ms
basis: {latency: fitted}
# nnemu calibrate may replace this file until you edit it (checksum 2ff823f3).
