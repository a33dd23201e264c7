#include <algorithm>

#include "runtime/operations/families.h"

namespace nnemu {
namespace ops {

const Definitions& all_definitions() {
  static const Definitions kDefinitions = [] {
    Definitions all;
    add_recurrent(all);
    add_sampling(all);
    add_detection(all);
    add_binary(all);
    add_unary(all);
    add_reduction(all);
    add_movement(all);
    add_control_flow(all);
    add_convolutions(all);
    add_matrix_products(all);
    add_pooling(all);
    add_resizing(all);
    add_normalizations(all);
    std::ranges::sort(all, {}, &Definition::code);
    return all;
  }();
  return kDefinitions;
}

const Definition* find_definition(OperationCode code) {
  const Definitions& all = is_internal(code) ? internal_definitions() : all_definitions();
  const auto at = static_cast<std::size_t>(code);
  // NNAPI's codes count up from 0, so a code is usually its own index in the sorted list.
  if (at < all.size() && all[at].code == code) return &all[at];
  const auto found = std::ranges::lower_bound(all, code, {}, &Definition::code);
  return found != all.end() && found->code == code ? &*found : nullptr;
}

}  // namespace ops

Names<OperationCode> names_of(OperationCode) {
  static const auto kNames = [] {
    std::vector<Named<OperationCode>> names;
    for (const ops::Definition& definition : ops::all_definitions())
      names.push_back({definition.code, definition.name});
    names.push_back({OperationCode::kOemOperation, "OEM_OPERATION"});
    names.push_back({OperationCode::kCustom, "FOREIGN"});
    return names;
  }();
  return kNames;
}

std::string_view name_of(OperationCode code) {
  if (code == OperationCode::kCallback) return "callback";
  const ops::Definition* definition = ops::find_definition(code);
  return definition != nullptr ? definition->name : name_of<OperationCode>(code);
}

}  // namespace nnemu
