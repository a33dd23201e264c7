# Two apps start five times each. The one that gives NNAPI a cache token compiles only once.
devices:
  - {name: gpu, profile: phone-gpu}

models:
  classifier: {builtin: mobilenet_v1, width: 0.25, size: 128}

workload:
  - {name: uncached, count: 50, restart_every: 10}
  - {name: cached, count: 50, restart_every: 10, cache: true, start: 5s}
