#include "emulator/models/tflite/lowerings/lowering.h"

#include <algorithm>

namespace nnemu::tflite {
namespace {

Lowerings all_lowerings() {
  Lowerings all;
  for (const auto family :
       {activation_lowerings, arithmetic_lowerings, constant_lowerings, control_flow_lowerings,
        detection_lowerings, image_lowerings, indexing_lowerings, layout_lowerings, lstm_lowerings,
        recurrent_lowerings, reduction_lowerings, slicing_lowerings, weighted_lowerings}) {
    std::ranges::copy(family(), std::back_inserter(all));
  }
  return all;
}

}  // namespace

void apply_lowering(Scope& scope, const fb::Operator& op) {
  static const Lowerings kLowerings = all_lowerings();
  const fb::Code code = scope.file().code_of(op);
  const auto found = std::ranges::find_if(kLowerings, [&](const Lowering& lowering) {
    return lowering.code == code &&
           (code != fb::Code::CUSTOM || lowering.custom_name == scope.file().name_of(op));
  });
  if (found == kLowerings.end()) no_lowering("NNAPI has no such operation");
  found->lower(Node(scope, op, found->operation), scope.graph());
}

}  // namespace nnemu::tflite
