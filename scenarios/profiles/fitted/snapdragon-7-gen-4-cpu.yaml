description: The latencies of snapdragon-7-gen-4-cpu under onnxruntime
source: Fitted to 32 rows of latencies.csv by nnemu calibrate. The leave-one-family-out error has a median of 19% and a 90th percentile of 36%.

# Whatever is not given here was not measured, and has its default.
latency:
  fusion: true
  channel_multiple: 16
  overlap: 0.5
  dispatch: 14.08us
  transfer: 31.46 GB/s
  per_operation: 4.362us
  memory: 49.08 GB/s
  weights: 27.52 GB/s
  activation_memory: {size: 4194304 B, spill: 23.4 GB/s}
  compute: 147.5 GOPS
  class_rates:
    convolution: {float32: 147.5 GOPS, float16: 245 GOPS, int8: 442.5 GOPS, w8a16: 80.69 GOPS}
    convolution_3x3: {float32: 143.3 GOPS, float16: 238.7 GOPS, int8: 398.9 GOPS, w8a16: 77.86 GOPS}
    first_convolution: {float32: 108.3 GOPS, float16: 179.8 GOPS, int8: 347.7 GOPS, w8a16: 59.87 GOPS}
    pointwise_convolution: {float32: 149.9 GOPS, float16: 248.5 GOPS, int8: 469.6 GOPS, w8a16: 76.75 GOPS}
    depthwise_convolution: {float32: 14.97 GOPS, float16: 24.96 GOPS, int8: 46.32 GOPS, w8a16: 7.977 GOPS}
    large_depthwise_convolution: {float32: 9.185 GOPS, float16: 15.31 GOPS, int8: 28.51 GOPS, w8a16: 5.397 GOPS}
    matrix_product: {float32: 137.2 GOPS, float16: 227.5 GOPS, int8: 417.9 GOPS, w8a16: 81.58 GOPS}
    activation_product: {float32: 121.3 GOPS, float16: 201.4 GOPS, int8: 370.2 GOPS, w8a16: 67.31 GOPS}
    recurrent: {float32: 45.91 GOPS, float16: 76.47 GOPS, int8: 144.8 GOPS, w8a16: 25.13 GOPS}
    elementwise: {float32: 2.825 GOPS, float16: 4.043 GOPS, int8: 4.626 GOPS, w8a16: 1.445 GOPS}
    division: {float32: 1.744 GOPS, float16: 2.49 GOPS, int8: 2.927 GOPS, w8a16: 943.4 MOPS}
    transcendental: {float32: 790 MOPS, float16: 1.128 GOPS, int8: 1.318 GOPS, w8a16: 447.6 MOPS}
    conversion: {float32: 3.218 GOPS, float16: 4.594 GOPS, int8: 5.305 GOPS, w8a16: 1.749 GOPS}
    softmax: {float32: 860.4 MOPS, float16: 1.229 GOPS, int8: 1.431 GOPS, w8a16: 467 MOPS}
    normalization: {float32: 1.522 GOPS, float16: 2.172 GOPS, int8: 2.515 GOPS, w8a16: 838.2 MOPS}
    reduction: {float32: 2.422 GOPS, float16: 3.458 GOPS, int8: 4.04 GOPS, w8a16: 1.296 GOPS}
    pooling: {float32: 11.06 GOPS, float16: 15.61 GOPS, int8: 19.42 GOPS, w8a16: 6.068 GOPS}
    resize: {float32: 613.8 MOPS, float16: 877.2 MOPS, int8: 969.5 MOPS, w8a16: 333.8 MOPS}
    transpose: {float32: 421.4 MOPS, float16: 602.5 MOPS, int8: 593.9 MOPS, w8a16: 242.2 MOPS}
    copy: {float32: 4.462 GOPS, float16: 6.362 GOPS, int8: 7.535 GOPS, w8a16: 2.423 GOPS}
    other: {float32: 241.9 MOPS, float16: 345.6 MOPS, int8: 400.5 MOPS, w8a16: 131.1 MOPS}
  accuracy:
    low: 0.662
    high: 1.51
    precisions: [int8, w8a16]
    classes: [convolution, convolution_3x3, first_convolution, pointwise_convolution, depthwise_convolution, large_depthwise_convolution, matrix_product, activation_product, elementwise, transcendental, softmax, reduction, pooling, resize, transpose, copy]
    longest: 3.887s
basis: {latency: fitted}
# nnemu calibrate may replace this file until you edit it (checksum e3e2c66c).
