description: The latencies of snapdragon-7-gen-4-cpu under onnxruntime
source: Fitted to 32 rows of latencies.csv by nnemu calibrate. The leave-one-family-out error has a median of 15% and a 90th percentile of 31%.

# Only latency was measured. Support, reported performance and compile time are the defaults.
latency:
  fusion: true
  channel_multiple: 8
  overlap: 0.5
  dispatch: 30.05us
  transfer: 35.53 GB/s
  per_operation: 4.724us
  memory: 68.77 GB/s
  weights: 35.27 GB/s
  activation_memory: {size: 4194304 B, spill: 29.17 GB/s}
  compute: 142.7 GOPS
  class_rates:
    convolution: {float32: 142.7 GOPS, float16: 237 GOPS, int8: 443.1 GOPS, w8a16: 76.88 GOPS}
    convolution_3x3: {float32: 139.9 GOPS, float16: 233.1 GOPS, int8: 405.2 GOPS, w8a16: 77.07 GOPS}
    pointwise_convolution: {float32: 129.7 GOPS, float16: 215.4 GOPS, int8: 448.1 GOPS, w8a16: 60.42 GOPS}
    depthwise_convolution: {float32: 16.21 GOPS, float16: 27.03 GOPS, int8: 52.38 GOPS, w8a16: 8.561 GOPS}
    large_depthwise_convolution: {float32: 8.884 GOPS, float16: 14.81 GOPS, int8: 28.79 GOPS, w8a16: 4.932 GOPS}
    matrix_product: {float32: 144.6 GOPS, float16: 239.7 GOPS, int8: 447.1 GOPS, w8a16: 84.81 GOPS}
    activation_product: {float32: 88.71 GOPS, float16: 147.4 GOPS, int8: 280.8 GOPS, w8a16: 48.27 GOPS}
    recurrent: {float32: 16.05 GOPS, float16: 26.74 GOPS, int8: 52.53 GOPS, w8a16: 8.562 GOPS}
    elementwise: {float32: 3.872 GOPS, float16: 5.527 GOPS, int8: 6.382 GOPS, w8a16: 2.05 GOPS}
    division: {float32: 2.444 GOPS, float16: 3.484 GOPS, int8: 4.147 GOPS, w8a16: 1.346 GOPS}
    transcendental: {float32: 749.9 MOPS, float16: 1.07 GOPS, int8: 1.228 GOPS, w8a16: 444.2 MOPS}
    conversion: {float32: 4.035 GOPS, float16: 5.749 GOPS, int8: 6.659 GOPS, w8a16: 2.229 GOPS}
    softmax: {float32: 524.5 MOPS, float16: 749.1 MOPS, int8: 869.3 MOPS, w8a16: 288.6 MOPS}
    normalization: {float32: 1.254 GOPS, float16: 1.79 GOPS, int8: 2.074 GOPS, w8a16: 699.1 MOPS}
    reduction: {float32: 2.997 GOPS, float16: 4.274 GOPS, int8: 4.952 GOPS, w8a16: 1.652 GOPS}
    pooling: {float32: 13.74 GOPS, float16: 19.28 GOPS, int8: 23.43 GOPS, w8a16: 7.761 GOPS}
    resize: {float32: 762.4 MOPS, float16: 1.089 GOPS, int8: 1.217 GOPS, w8a16: 420.6 MOPS}
    transpose: {float32: 416.2 MOPS, float16: 595 MOPS, int8: 602.5 MOPS, w8a16: 235.5 MOPS}
    copy: {float32: 5.955 GOPS, float16: 8.463 GOPS, int8: 10.01 GOPS, w8a16: 3.298 GOPS}
    other: {float32: 304.5 MOPS, float16: 434.9 MOPS, int8: 505.9 MOPS, w8a16: 167.4 MOPS}
  accuracy:
    low: 0.625
    high: 1.6
    precisions: [int8, w8a16]
    classes: [convolution, convolution_3x3, pointwise_convolution, depthwise_convolution, large_depthwise_convolution, matrix_product, activation_product, elementwise, division, transcendental, softmax, pooling, resize, transpose, copy]
    longest: 3.887s
basis: {latency: fitted}
# nnemu calibrate may replace this file until you edit it (checksum e8f5a960).
