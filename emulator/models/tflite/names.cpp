#include "emulator/models/tflite/names.h"

#include "emulator/base/text.h"
#include "emulator/models/graph/budget.h"
#include "emulator/models/tflite/schema_generated.h"
#include "runtime/core/format.h"

namespace nnemu::tflite {

std::string builtin_operator_name(std::int32_t code) {
  const std::string name = fb::EnumNameCode(static_cast<fb::Code>(code));
  return name.empty() ? fmt::format("BUILTIN_{}", code) : name;
}

std::string name_for_reports(std::string_view name) {
  return printable(name.substr(0, source::kMaxNameBytes));
}

// Converters join the names of all the nodes that they fused, and the first is the one that gives the result.
std::string node_name_from_output(std::string_view output_name) {
  return std::string(output_name.substr(0, output_name.find(';')));
}

}  // namespace nnemu::tflite
