# The app selects the TPU explicitly, which turns fallback off, and its compilation fails. The TPU does not support
# one operation, and rejects another because a dimension is unknown. The same model works with automatic selection.
devices:
  - {name: tpu, profile: edge-tpu}

x-bytes: &bytes {type: quant8_asymm, scale: 0.1, zero_point: 128}
models:
  tagger:
    inputs:
      image: {<<: *bytes, shape: [1, 64, 64, 2]}
      words: {<<: *bytes, shape: [0, 2]}   # The number of words is unknown
    tensors:
      active: {<<: *bytes, shape: [1, 1, 1, 2]}
      scores: {<<: *bytes, shape: [1, 1, 0, 2]}
    operations:
      - {op: MAX_POOL_2D, inputs: [image, 2, 1, 1, 64, 64, 0], outputs: [pooled]}
      - {op: HARD_SWISH, inputs: [pooled], outputs: [active]}
      - {op: ADD, inputs: [active, words, 0], outputs: [scores]}
    outputs: [scores]

x-app: &app {count: 10, inputs: {image: 140, words: [[1, 2], [3, 4], [5, 6]]}}
workload:
  - {<<: *app, name: tpu-by-name, devices: [tpu], expect: {failed: 10}}
  - {<<: *app, name: automatic, expect: {ok: 10}}
