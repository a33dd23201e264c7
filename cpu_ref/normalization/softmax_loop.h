#pragma once

#include "cpu_ref/normalization/fibres.h"

namespace nnemu::cpu {

// Computes SOFTMAX, or LOG_SOFTMAX if `logarithm` is set.
using SoftmaxLoop = void (*)(const Fibres<float>&, float beta, bool logarithm);
SoftmaxLoop choose_softmax_loop();

}  // namespace nnemu::cpu
