# A video call blurs the background and tracks the face, all on the GPU, in a warm room. It starts at 30 frames a
# second. After some minutes the phone is hot and slows down, and the call drops frames.
#
# Try --html call.html to see the temperature and the frame rate. nnemu tune finds a placement that drops none.
name: video-call
phone: galaxy-s24
thermal: {ambient: 32 C}

models:
  segmenter: {builtin: segmenter, size: 768}
  mesh: builtin:face_landmarks

workload:
  - name: call
    every: 30fps
    duration: 20 min
    delegates: [gpu]
    stages:
      - {name: capture, cpu: 3ms}
      - {name: segment, model: segmenter}
      - {name: landmarks, model: mesh, after: capture}
      - {name: blur, cpu: 4ms, after: [segment, landmarks]}
      - {name: encode, cpu: 6ms}
    expect: {time_to_throttle: ">= 2 min", min_fps: ">= 20"}
