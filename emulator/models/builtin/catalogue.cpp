// Lists the built-in models, and builds one from its spec. model_sources.h declares these functions.

#include <algorithm>
#include <vector>

#include "emulator/base/text.h"
#include "emulator/models/builtin/architectures.h"
#include "emulator/models/model_sources.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

constexpr BuiltinModelEntry kBuiltinModels[] = {
    {"mobilenet_v1", "Image classifier; 569 M multiply-adds and 4.2 M weights at width 1, size 224",
     builtin::mobilenet_v1},
    {"mobilenet_v2", "Image classifier; 300 M multiply-adds and 3.5 M weights at width 1, size 224",
     builtin::mobilenet_v2},
    {"face_detector", "Finds faces in an image of 128 x 128 pixels", builtin::face_detector, 128},
    {"face_landmarks", "Places 468 points on a face of 192 x 192 pixels", builtin::face_landmarks, 192},
    {"segmenter", "Separates a person from the background, at 256 x 256 pixels", builtin::segmenter, 256},
    {"keyword_spotter", "Recognises 12 words in 49 frames of audio", builtin::keyword_spotter, 49},
    {"chat", "Small language model with a prompt of 128 tokens; its signatures are prefill and decode",
     builtin::chat, 128, builtin::kChatSignatures, true},
};

const BuiltinModelEntry& entry_for(const BuiltinModelSpec& spec) {
  std::vector<std::string_view> known;
  for (const BuiltinModelEntry& entry : kBuiltinModels) {
    if (equal_ignoring_case(entry.name, spec.name)) return entry;
    known.push_back(entry.name);
  }
  throw InputError(spec.where, "there is no built-in model called " + in_quotes(spec.name),
                   suggest(spec.name, known) + " A model may also be a .tflite or .onnx file.");
}

void check_builtin_signature(const BuiltinModelSpec& spec, const BuiltinModelEntry& entry) {
  if (entry.signatures.empty()) {
    if (spec.signature.empty()) return;
    throw InputError(spec.where, fmt::format("{} has no signatures", spec.name),
                     "Remove the key 'signature'.");
  }
  if (std::ranges::count(entry.signatures, spec.signature) > 0) return;
  const std::vector<std::string_view> known(entry.signatures.begin(), entry.signatures.end());
  throw InputError(spec.where,
                   spec.signature.empty()
                       ? fmt::format("{} has several signatures, and none is chosen", spec.name)
                       : fmt::format("{} has no signature {}", spec.name, in_quotes(spec.signature)),
                   "Set the key 'signature'. " + suggest(spec.signature, known));
}

void check_builtin_parameters(const BuiltinModelSpec& spec, const BuiltinModelEntry& entry) {
  const bool width_fits = spec.width > 0 && spec.width <= kMaxBuiltinWidth;
  if (!width_fits) {
    throw InputError(
        spec.where,
        fmt::format("the width is {}; it must be above 0 and at most {}", spec.width, kMaxBuiltinWidth),
        "The width multiplies the number of channels; 0.25, 0.5, 0.75 and 1 are usual.");
  }
  if (*spec.size == 0 || *spec.size > kMaxBuiltinSize) {
    throw InputError(spec.where,
                     fmt::format("the size is {}; it must be from 1 to {}", *spec.size, kMaxBuiltinSize),
                     fmt::format("The usual size of {} is {}.", spec.name, entry.usual_size));
  }
  using enum OperandCode;
  const bool is_8_bit = spec.type == kTensorQuant8Asymm || spec.type == kTensorQuant8AsymmSigned;
  if (spec.type != kTensorFloat32 && (!is_8_bit || entry.is_float_only)) {
    throw InputError(spec.where, fmt::format("{} is not built in as {}", spec.name, element_name(spec.type)),
                     entry.is_float_only
                         ? "Use float32, and set 'precision' to time it as if it were quantised."
                         : "Use float32, quant8_asymm or quant8_asymm_signed.");
  }
}

}  // namespace

std::span<const BuiltinModelEntry> builtin_models() { return kBuiltinModels; }

LoadedModel make_builtin_model(const BuiltinModelSpec& spec) {
  const BuiltinModelEntry& entry = entry_for(spec);
  BuiltinModelSpec sized = spec;
  sized.size = spec.size.value_or(entry.usual_size);
  check_builtin_parameters(sized, entry);
  check_builtin_signature(sized, entry);
  return as_loaded_model(entry.build(sized));
}

std::string label_of(const BuiltinModelSpec& spec) {
  return fmt::format("{} {} {} {}{}", spec.name, spec.width, spec.size.value_or(entry_for(spec).usual_size),
                     element_name(spec.type), spec.signature.empty() ? "" : " " + spec.signature);
}

void check_builtin_count(std::size_t count, const BuiltinModelSpec& latest) {
  if (count <= kMaxBuiltinModels) return;
  throw InputError(latest.where,
                   fmt::format("there are more than {} different built-in models", kMaxBuiltinModels),
                   "Use fewer widths and sizes.");
}

}  // namespace nnemu
