description: A Pixel 3 through NNAPI, with its accelerators modelled as one device
source: |
  Fitted to 34 published MobileNet latencies.
  They are in scenarios/measurements/pixel3-nnapi.csv, and were measured by the TensorFlow Authors:
  https://github.com/tensorflow/tensorflow/blob/1857b3f1059de094ee25a9899194eb1ef3167e5c/tensorflow/lite/g3doc/guide/hosted_models.md

type: accelerator
feature_level: 4  # Guess. It was measured on Android 10, which has level 3.
performance: 0.4  # Guess. Its support for every operation of that level is also a guess.
latency:          # All fitted
  dispatch: 834us
  per_operation: 44.34us
  compute: {default: 135.3 GFLOPS, quant8_asymm: 321.1 GOPS, quant8_asymm_signed: 321.1 GOPS}
  memory: 17.22 GB/s
  weights: 25.89 GB/s
  accuracy:       # The range is a guess, from the few published latencies of other architectures.
    low: 0.4
    high: 2.5
    precisions: [float32, int8]
    classes: [first_convolution, pointwise_convolution, depthwise_convolution]
basis: {default: guessed, latency: fitted, latency.accuracy: guessed}
