# A cache file appears and every restart hits it, yet start-up hardly improves: this driver does nearly all
# of its work again on a hit. Another keeps no cache at all. The third shows what a cache should do.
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
