#pragma once

#include "emulator/models/model_sources.h"

// The architectures of the built-in models. Each function takes a spec that has been checked, and whose
// `size` is set.
namespace nnemu::builtin {

// The MobileNets as published for TensorFlow Lite, with 1001 classes. They are from Howard et al. 2017,
// arXiv:1704.04861, and Sandler et al. 2018, arXiv:1801.04381.
SharedModel mobilenet_v1(const BuiltinModelSpec& spec);
SharedModel mobilenet_v2(const BuiltinModelSpec& spec);

// These stand in for the models of a typical app. They have the usual size and kinds of layer, but are not
// any published network.
SharedModel face_detector(const BuiltinModelSpec& spec);
SharedModel face_landmarks(const BuiltinModelSpec& spec);
SharedModel segmenter(const BuiltinModelSpec& spec);
SharedModel keyword_spotter(const BuiltinModelSpec& spec);

inline constexpr std::string_view kChatSignatures[] = {"prefill", "decode"};
SharedModel chat(const BuiltinModelSpec& spec);

}  // namespace nnemu::builtin
