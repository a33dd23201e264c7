# A camera app finds faces and tracks their landmarks, while a keyword model listens all the time. As written, every
# model runs on the GPU, as in the first version of many apps. docs/tutorial-app.md improves on that.
#
# Try nnemu tune on it, with --phone galaxy-s24,snapdragon-7-gen-4,pixel-3.
name: face
phone: galaxy-s24

models:
  detector: {builtin: face_detector, size: 256}
  mesh: builtin:face_landmarks
  keywords: {builtin: keyword_spotter, type: quant8_asymm_signed}

workload:
  - name: camera
    every: 30fps
    duration: 1 min
    delegates: [gpu]
    stages:
      - {name: resize, cpu: 2ms}
      - {name: detect, model: detector, every_nth: 5}
      - {name: landmarks, model: mesh, repeat: {samples: [1, 1, 1, 2, 3]}}  # It runs once for each face.
      - {name: exposure, cpu: 1ms, after: resize}
      - {name: draw, cpu: 1.5ms, after: [landmarks, exposure]}
    expect: {fps: ">= 29", dropped: "< 1%", p99: "< 25ms"}
  - name: microphone
    model: keywords
    every: 20ms
    duration: 1 min
    delegates: [gpu]
    expect: {p99: "< 5ms"}
