description: The latencies of dimensity-9300-cpu under ncnn-4-threads
source: Fitted to 19 rows of latencies.csv by nnemu calibrate. The leave-one-family-out error has a median of 15% and a 90th percentile of 50%.

# Whatever is not given here was not measured, and has its default.
latency:
  fusion: true
  channel_multiple: 16
  overlap: 0.5
  dispatch: 15.9us
  transfer: 43.75 GB/s
  per_operation: 6.923us
  memory: 81.43 GB/s
  weights: 43.3 GB/s
  activation_memory: {size: 4194304 B, spill: 37.21 GB/s}
  compute: 220.9 GOPS
  class_rates:
    convolution: {float32: 220.9 GOPS, float16: 344.3 GOPS, int8: 581.9 GOPS, w8a16: 184.5 GOPS}
    convolution_3x3: {float32: 546.3 GOPS, float16: 1.142 TOPS, int8: 1.157 TOPS, w8a16: 458.4 GOPS}
    first_convolution: {float32: 78.8 GOPS, float16: 106.7 GOPS, int8: 216.7 GOPS, w8a16: 65.71 GOPS}
    pointwise_convolution: {float32: 268.6 GOPS, float16: 409.4 GOPS, int8: 750.3 GOPS, w8a16: 224.5 GOPS}
    depthwise_convolution: {float32: 69.74 GOPS, float16: 112 GOPS, int8: 202.6 GOPS, w8a16: 58.16 GOPS}
    large_depthwise_convolution: {float32: 40.93 GOPS, float16: 74.3 GOPS, int8: 118.4 GOPS, w8a16: 34.13 GOPS}
    matrix_product: {float32: 92.79 GOPS, float16: 123.7 GOPS, int8: 259.9 GOPS, w8a16: 77.37 GOPS}
    activation_product: {float32: 148.3 GOPS, float16: 218.1 GOPS, int8: 411.4 GOPS, w8a16: 123.8 GOPS}
    recurrent: {float32: 94.75 GOPS, float16: 139.8 GOPS, int8: 264.3 GOPS, w8a16: 79.04 GOPS}
    elementwise: {float32: 12.33 GOPS, float16: 17.56 GOPS, int8: 20.23 GOPS, w8a16: 8.923 GOPS}
    division: {float32: 5.384 GOPS, float16: 7.845 GOPS, int8: 8.888 GOPS, w8a16: 3.868 GOPS}
    transcendental: {float32: 2.005 GOPS, float16: 2.898 GOPS, int8: 3.322 GOPS, w8a16: 1.435 GOPS}
    conversion: {float32: 10.3 GOPS, float16: 14.88 GOPS, int8: 16.78 GOPS, w8a16: 7.436 GOPS}
    softmax: {float32: 2.725 GOPS, float16: 3.979 GOPS, int8: 4.533 GOPS, w8a16: 1.952 GOPS}
    normalization: {float32: 5.575 GOPS, float16: 8.483 GOPS, int8: 9.241 GOPS, w8a16: 4.008 GOPS}
    reduction: {float32: 8.32 GOPS, float16: 12.24 GOPS, int8: 13.58 GOPS, w8a16: 5.997 GOPS}
    pooling: {float32: 25 GOPS, float16: 35.77 GOPS, int8: 38.67 GOPS, w8a16: 18.38 GOPS}
    resize: {float32: 2.424 GOPS, float16: 3.554 GOPS, int8: 4.047 GOPS, w8a16: 1.736 GOPS}
    transpose: {float32: 2.112 GOPS, float16: 3.078 GOPS, int8: 3.539 GOPS, w8a16: 1.512 GOPS}
    copy: {float32: 11.87 GOPS, float16: 16.96 GOPS, int8: 19.08 GOPS, w8a16: 8.58 GOPS}
    other: {float32: 800.5 MOPS, float16: 1.176 GOPS, int8: 1.34 GOPS, w8a16: 572.3 MOPS}
  accuracy:
    low: 0.613
    high: 1.63
    precisions: [float16, int8]
    classes: [convolution, convolution_3x3, first_convolution, pointwise_convolution, depthwise_convolution, large_depthwise_convolution, matrix_product, elementwise, normalization, pooling, copy]
    longest: 223.9ms
basis: {latency: fitted}
# nnemu calibrate may replace this file until you edit it (checksum ea01f81f).
