# Every restart hits the compilation cache, but start-up hardly improves, because the first driver repeats nearly all
# of its work on a hit. The second driver keeps no cache at all. The third shows how a cache should work.
devices:
  - {name: dsp, profile: phone-dsp, latency: {prepare_from_cache: 1.5s}}
  - {name: no-cache, profile: phone-dsp, caching: off}
  - {name: good-cache, profile: phone-dsp}

models:
  classifier: {builtin: mobilenet_v1, width: 0.25, size: 128, type: quant8_asymm}

x-app: &app {count: 30, restart_every: 10, cache: true}
workload:
  - {<<: *app, name: slow-hit, devices: [dsp]}
  - {<<: *app, name: unsupported, devices: [no-cache]}
  - {<<: *app, name: healthy, devices: [good-cache]}
