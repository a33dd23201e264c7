description: A Pixel 3's CPU under TensorFlow Lite's own kernels, on 4 threads
source: |
  Fitted to 34 published MobileNet latencies.
  They are in scenarios/measurements/pixel3-cpu.csv, and were measured by the TensorFlow Authors:
  https://github.com/tensorflow/tensorflow/blob/1857b3f1059de094ee25a9899194eb1ef3167e5c/tensorflow/lite/g3doc/guide/hosted_models.md

type: cpu
performance: 0.9  # Guess. It is below 1, so that the partitioner prefers this device to nnapi-reference.
latency:          # All fitted. The fitted costs of dispatch and weights are zero.
  per_operation: 15.77us
  compute: {default: 60.8 GFLOPS, quant8_asymm: 89.6 GOPS, quant8_asymm_signed: 89.6 GOPS}
  memory: 8.005 GB/s
  accuracy:       # The range is a guess, from the few published latencies of other architectures.
    low: 0.6
    high: 1.7
    precisions: [float32, int8]
    classes: [first_convolution, pointwise_convolution, depthwise_convolution]
basis: {default: guessed, latency: fitted, latency.accuracy: guessed}
