#pragma once

#include "emulator/models/model_sources.h"

// The MobileNets as published for TensorFlow Lite, with 1001 classes.
namespace nnemu::builtin {

// The architecture is from Howard et al. 2017, arXiv:1704.04861.
SharedModel mobilenet_v1(const BuiltinModelSpec& spec);
// The architecture is from Sandler et al. 2018, arXiv:1801.04381.
SharedModel mobilenet_v2(const BuiltinModelSpec& spec);

}  // namespace nnemu::builtin
