#pragma once

#include <functional>
#include <string_view>

#include "emulator/models/loaded_model.h"
#include "emulator/scenario/document/node.h"
#include "emulator/scenario/syntax/value_schema.h"
#include "runtime/model/extensions.h"

namespace nnemu::reader {

inline constexpr std::string_view kPrecisionHelp =
    "Times a float model as if it were converted to this precision.";

// What an inline model may refer to.
struct InlineContext {
  ExtensionRegistry& extensions;
  std::function<const LoadedModel&(const Node& reference)> find_model;
};

struct InlineModelSection {
  static LoadedModel read(const Node& node, const InlineContext& context);
  static ValueSchema schema();
};

}  // namespace nnemu::reader
