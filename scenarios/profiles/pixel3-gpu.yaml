description: A Pixel 3's GPU under TensorFlow Lite's GPU delegate, for float models
source: |
  Fitted to 17 published MobileNet latencies.
  They are in scenarios/measurements/pixel3-gpu.csv, and were measured by the TensorFlow Authors:
  https://github.com/tensorflow/tensorflow/blob/1857b3f1059de094ee25a9899194eb1ef3167e5c/tensorflow/lite/g3doc/guide/hosted_models.md

type: gpu
supports:         # Guess. The source gives no time for a quantised model.
  except: [{type: [quant8_asymm, quant8_asymm_signed]}]
performance: 0.3  # Guess
latency:          # All fitted. The fitted costs of dispatch and memory are zero.
  per_operation: 42.08us
  compute: 216.9 GFLOPS
  weights: 23.84 GB/s
  accuracy:       # The range is a guess, from the few published latencies of other architectures.
    low: 0.5
    high: 2
    precisions: [float32, float16]
    classes: [first_convolution, pointwise_convolution, depthwise_convolution]
basis: {default: guessed, latency: fitted, latency.accuracy: guessed}
