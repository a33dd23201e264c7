# One model runs for half an hour on each of two devices. The faster device heats up and is throttled in stages, until
# it is the slower of the two. A short benchmark would have ranked them the other way round.
devices:
  - name: fast
    latency: {compute: 800 MFLOPS}
    heat:
      time_constant: 8 min
      throttle: [{above: 40%, slowdown: 1.3}, {above: 65%, slowdown: 1.6}, {above: 85%, slowdown: 2.1}]
  - name: steady
    latency: {compute: 500 MFLOPS}

models:
  detector: {builtin: mobilenet_v1, width: 0.5, size: 160}

workload:
  - {name: on-fast, devices: [fast], count: 5600, expect: {min: "< 200ms", max: "> 400ms"}}
  - {name: on-steady, devices: [steady], count: 5800, expect: {min: "> 300ms", max: "< 320ms"}}
