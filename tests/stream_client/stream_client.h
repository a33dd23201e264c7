#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Makes the NNAPI calls of a stream that computes RELU of [1, 2, 3, 4] once. `style` may hold the words
 * "fenced", "burst", "device" (for device memory) and "npu" (to compile for the first device alone).
 * Returns 1 if it got a result, right or wrong, and 0 if a call failed. */
int act_as_a_stream(const char* style);

#ifdef __cplusplus
}
#endif
