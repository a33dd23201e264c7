# A small language model answers five prompts. `prefill` reads the whole prompt at once, which suits an accelerator.
# `decode` then runs once for each token, and is limited by how fast the weights can be read.
#
# Try nnemu compare on it with --phone all, or nnemu tune with --precision int8,int4.
name: chat
phone: galaxy-s24

models:
  llm: builtin:chat

workload:
  - name: assistant
    every: 10s
    count: 5
    drop: never
    stages:
      - {name: tokenize, cpu: 1ms}
      - name: reply
        model: llm
        prefill: {signature: prefill, delegates: [gpu]}
        decode: {signature: decode, delegates: []}
        tokens: {uniform: {min: 40, max: 120}}
    expect: {first_token: "< 100ms", tokens_per_second: ">= 50"}
