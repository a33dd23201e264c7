# One app's model crashes the vendor's driver, which always dies on a QUANTIZE that feeds a CONCATENATION. Two other
# apps lose their compiled models in the crash. One falls back to the CPU permanently, and the other recompiles.
devices:
  - {name: npu, profile: edge-npu, supports: {operations: all, replace_except: []}}

faults:
  - {call: prepare, matching: {operation: QUANTIZE, feeds: CONCATENATION}, crash: {restart: 500ms}}

models:
  classifier: {builtin: mobilenet_v1, width: 0.25, size: 128, type: quant8_asymm}
  poison:
    inputs: {x: {type: float32, shape: [1, 8]}}
    tensors: {bytes: {type: quant8_asymm, shape: [1, 8], scale: 0.01}}
    operations:
      - {op: QUANTIZE, inputs: [x], outputs: [bytes]}
      - {op: CONCATENATION, inputs: [bytes, bytes, 1], outputs: [y]}
    outputs: [y]

workload:
  - {name: culprit, model: poison, start: 2s, expect: {cpu_operations: 2}}
  - {name: camera, model: classifier, count: 150, every: 33ms, expect: {fallbacks: "> 90"}}
  - name: assistant
    model: classifier
    count: 40
    every: 100ms
    devices: [npu]
    on_error: {retry: 5, backoff: 200ms, recompile: true}
    expect: {ok: 40, max: "> 500ms"}
