# A filter does little computation on a large image, so transferring the image takes longer than the work. With
# `memory: device`, its input and output stay in the driver's memory, as they would between two stages on one device.
cpu: {profile: phone-cpu}
devices:
  - {name: gpu, profile: phone-gpu, latency: {transfer: 1 GB/s}}

models:
  brighten:
    inputs: {image: {type: float32, shape: [1, 480, 640, 3]}}
    operations: [{op: MUL, inputs: [image, [1.2], 0], outputs: [brighter]}]
    outputs: [brighter]

workload:
  - {name: host, count: 100, expect: {mean: "> 7ms"}}
  - {name: device, count: 100, memory: device, start: 2s, expect: {mean: "< 1ms"}}
