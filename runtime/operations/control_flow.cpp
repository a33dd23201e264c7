#include "runtime/operations/families.h"

namespace nnemu::ops {

// The rules that involve the referenced models are in runtime/validation/control_flow_rules.h.
void add_control_flow(Definitions& all) {
  const auto model = [](std::string_view name) { return one_of(name, {OperandCode::kModel}); };
  const auto values = [](std::string_view name) {
    return Slot{name, Slot::Kind::kAny}.repeated().omissible();
  };

  all.push_back({.code = OperationCode::kIf,
                 .name = "IF",
                 .signatures = {{.types = {{kB8, 4}},
                                 .inputs = {tensor("condition", kB8), model("then"), model("else"),
                                            values("value").trailing(4)},
                                 .outputs = {values("result")}}},
                 .accepts_empty = true});
  all.push_back({.code = OperationCode::kWhile,
                 .name = "WHILE",
                 .signatures = {{.types = {{kB8, 4}},
                                 .inputs = {model("condition"), model("body"), values("value")},
                                 .outputs = {values("result")}}},
                 .accepts_empty = true});
}

}  // namespace nnemu::ops
