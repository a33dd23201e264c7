description: The latencies of snapdragon-765g-cpu under ncnn-4-threads
source: Fitted to 19 rows of latencies.csv by nnemu calibrate. The leave-one-family-out error has a median of 13% and a 90th percentile of 42%.

# Whatever is not given here was not measured, and has its default.
latency:
  fusion: true
  channel_multiple: 16
  overlap: 0.5
  dispatch: 44.27us
  transfer: 19.11 GB/s
  per_operation: 34.92us
  memory: 35.63 GB/s
  weights: 23.49 GB/s
  activation_memory: {size: 4194304 B, spill: 18.3 GB/s}
  compute: 35.11 GOPS
  class_rates:
    convolution: {float32: 35.11 GOPS, float16: 72.54 GOPS, int8: 70.37 GOPS, w8a16: 29.23 GOPS}
    convolution_3x3: {float32: 83.64 GOPS, float16: 239.9 GOPS, int8: 138.8 GOPS, w8a16: 69.64 GOPS}
    first_convolution: {float32: 11.35 GOPS, float16: 20.15 GOPS, int8: 23.28 GOPS, w8a16: 9.456 GOPS}
    pointwise_convolution: {float32: 48.21 GOPS, float16: 96.68 GOPS, int8: 105.3 GOPS, w8a16: 40.16 GOPS}
    depthwise_convolution: {float32: 8.431 GOPS, float16: 17.85 GOPS, int8: 18.43 GOPS, w8a16: 7.024 GOPS}
    large_depthwise_convolution: {float32: 4.989 GOPS, float16: 11.94 GOPS, int8: 10.9 GOPS, w8a16: 4.158 GOPS}
    matrix_product: {float32: 14.2 GOPS, float16: 24.76 GOPS, int8: 29.74 GOPS, w8a16: 11.82 GOPS}
    activation_product: {float32: 23.96 GOPS, float16: 46.53 GOPS, int8: 50.11 GOPS, w8a16: 19.95 GOPS}
    recurrent: {float32: 14.17 GOPS, float16: 27.56 GOPS, int8: 29.59 GOPS, w8a16: 11.81 GOPS}
    elementwise: {float32: 2.438 GOPS, float16: 4.09 GOPS, int8: 3.541 GOPS, w8a16: 1.739 GOPS}
    division: {float32: 1.088 GOPS, float16: 1.841 GOPS, int8: 1.557 GOPS, w8a16: 776.6 MOPS}
    transcendental: {float32: 397 MOPS, float16: 659.6 MOPS, int8: 568.1 MOPS, w8a16: 283.6 MOPS}
    conversion: {float32: 2.123 GOPS, float16: 3.595 GOPS, int8: 3.042 GOPS, w8a16: 1.515 GOPS}
    softmax: {float32: 543.8 MOPS, float16: 918.4 MOPS, int8: 778.4 MOPS, w8a16: 388.4 MOPS}
    normalization: {float32: 1.172 GOPS, float16: 2.05 GOPS, int8: 1.704 GOPS, w8a16: 837.5 MOPS}
    reduction: {float32: 1.677 GOPS, float16: 2.878 GOPS, int8: 2.396 GOPS, w8a16: 1.197 GOPS}
    pooling: {float32: 5.539 GOPS, float16: 9.457 GOPS, int8: 7.89 GOPS, w8a16: 3.956 GOPS}
    resize: {float32: 483.9 MOPS, float16: 822.1 MOPS, int8: 692.8 MOPS, w8a16: 345.6 MOPS}
    transpose: {float32: 419.7 MOPS, float16: 709.9 MOPS, int8: 600.9 MOPS, w8a16: 299.6 MOPS}
    copy: {float32: 2.52 GOPS, float16: 4.233 GOPS, int8: 3.569 GOPS, w8a16: 1.797 GOPS}
    other: {float32: 158.7 MOPS, float16: 269.1 MOPS, int8: 227.2 MOPS, w8a16: 113.4 MOPS}
  accuracy:
    low: 0.633
    high: 1.58
    precisions: [float16, int8]
    classes: [convolution, convolution_3x3, first_convolution, pointwise_convolution, depthwise_convolution, large_depthwise_convolution, matrix_product, elementwise, normalization, pooling, copy]
    longest: 1.363s
basis: {latency: fitted}
# nnemu calibrate may replace this file until you edit it (checksum bbca892e).
