description: "A phone's CPU with tuned kernels; meant for `cpu: {profile: phone-cpu}`"
source: |
  Its speed is that of pixel3-cpu, which is fitted. Its power is a guess.
  A phone's real nnapi-reference is likely slower, but we know of no published figure for it.

profile: pixel3-cpu
latency: {accuracy: null}  # It stands for no particular phone.
power: {active: 3.5 W, idle: 50 mW}
basis: {default: guessed}
