# Two faultless drivers for buggy_client.
devices:
  - {name: npu, latency: {prepare: 40ms, dispatch: 200us}}
  - {name: gpu, type: gpu, latency: {prepare: 90ms, dispatch: 1ms}}
