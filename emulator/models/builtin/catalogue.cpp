// Lists the built-in models, and builds one from its spec. model_sources.h declares these functions.
#include <fmt/core.h>

#include "emulator/base/text.h"
#include "emulator/models/builtin/mobilenet.h"
#include "emulator/models/model_sources.h"

namespace nnemu {
namespace {

constexpr BuiltinModelEntry kBuiltinModels[] = {
    {"mobilenet_v1", "Image classifier; 569 M multiply-adds and 4.2 M weights at width 1, size 224",
     builtin::mobilenet_v1},
    {"mobilenet_v2", "Image classifier; 300 M multiply-adds and 3.5 M weights at width 1, size 224",
     builtin::mobilenet_v2},
};

void check_builtin_parameters(const BuiltinModelSpec& spec) {
  const bool width_fits = spec.width > 0 && spec.width <= kMaxBuiltinWidth;
  if (!width_fits) {
    throw InputError(
        spec.where,
        fmt::format("the width is {}; it must be above 0 and at most {}", spec.width, kMaxBuiltinWidth),
        "The width multiplies the number of channels; 0.25, 0.5, 0.75 and 1 are usual.");
  }
  if (spec.size == 0 || spec.size > kMaxBuiltinSize) {
    throw InputError(spec.where,
                     fmt::format("the size is {}; it must be from 1 to {}", spec.size, kMaxBuiltinSize),
                     "The size is the side of the image in pixels; 128, 160, 192 and 224 are usual.");
  }
  using enum OperandCode;
  if (spec.type != kTensorFloat32 && spec.type != kTensorQuant8Asymm &&
      spec.type != kTensorQuant8AsymmSigned) {
    throw InputError(spec.where, fmt::format("{} is not built in as {}", spec.name, element_name(spec.type)),
                     "Use float32, quant8_asymm or quant8_asymm_signed.");
  }
}

}  // namespace

std::span<const BuiltinModelEntry> builtin_models() { return kBuiltinModels; }

LoadedModel make_builtin_model(const BuiltinModelSpec& spec) {
  std::vector<std::string_view> known;
  for (const BuiltinModelEntry& entry : kBuiltinModels) {
    if (equal_ignoring_case(entry.name, spec.name)) {
      check_builtin_parameters(spec);
      return as_loaded_model(entry.build(spec));
    }
    known.push_back(entry.name);
  }
  throw InputError(spec.where, "there is no built-in model called " + in_quotes(spec.name),
                   suggest(spec.name, known) + " A model may also be a .tflite file.");
}

std::string label_of(const BuiltinModelSpec& spec) {
  return fmt::format("{} {} {} {}", spec.name, spec.width, spec.size, element_name(spec.type));
}

void check_builtin_count(std::size_t count, const BuiltinModelSpec& latest) {
  if (count <= kMaxBuiltinModels) return;
  throw InputError(latest.where,
                   fmt::format("there are more than {} different built-in models", kMaxBuiltinModels),
                   "Use fewer widths and sizes.");
}

}  // namespace nnemu
