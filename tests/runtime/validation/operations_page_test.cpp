#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "runtime/operations/matching.h"
#include "tests/support/files.h"

// This test generates the table at the end of docs/operations.md from the operation definitions.
namespace nnemu::test {
namespace {

constexpr std::string_view kTableHead =
    "| Operation | Code | Main type T (level) | Inputs | Outputs |\n|---|---|---|---|---|\n";

void append(std::string& text, std::string_view separator, std::string_view item) {
  if (!text.empty()) text += separator;
  text += item;
}

std::string type_cell(const ops::Slot& slot) {
  switch (slot.kind) {
    case ops::Slot::Kind::kMain:
      return "T";
    case ops::Slot::Kind::kReal:
      return "real scalar";
    case ops::Slot::Kind::kAny:
      return "any";
    case ops::Slot::Kind::kFixed:
      break;
  }
  std::string text;
  for (const Named<OperandCode>& type : names_of(OperandCode{})) {
    if (!ops::slot_takes(slot, ops::kF32, type.value)) continue;
    const bool is_scalar = !OperandType{type.value}.is_tensor() && type.value != OperandCode::kModel;
    append(text, " or ", fmt::format("{}{}", element_name(type.value), is_scalar ? " scalar" : ""));
  }
  return text;
}

std::string slot_text(const ops::Slot& slot) {
  std::string text = fmt::format("`{}`{}{}: {}", slot.name, slot.repeats ? "…" : "",
                                 slot.may_be_omitted ? "?" : "", type_cell(slot));
  if (slot.rank_limit != 0) text += fmt::format(", rank ≤ {}", slot.rank_limit);
  if (slot.default_value) {
    const bool is_flag = ops::slot_takes(slot, ops::kF32, OperandCode::kBool);
    text +=
        " = " + (is_flag ? fmt::format("{}", *slot.default_value != 0) : std::to_string(*slot.default_value));
  }
  return text;
}

std::string slots_cell(const std::vector<ops::Slot>& slots) {
  std::string text;
  for (const ops::Slot& slot : slots) {
    if (slot.trailing_level != 0)
      append(text, "<br>", fmt::format("*may end here; level {} to go on*", slot.trailing_level));
    append(text, "<br>", slot_text(slot));
  }
  return text;
}

std::string types_cell(const ops::Signature& signature) {
  const auto is_main = [](const ops::Slot& slot) { return slot.kind == ops::Slot::Kind::kMain; };
  if (std::ranges::none_of(ops::join({signature.inputs, signature.outputs}), is_main)) {
    return fmt::format("none ({})", signature.types.front().level);
  }
  std::string text;
  for (const ops::MainType& type : signature.types)
    append(text, "<br>", fmt::format("{} ({})", element_name(type.code), type.level));
  return text;
}

std::string operations_table() {
  std::vector<const ops::Definition*> by_name;
  for (const ops::Definition& definition : ops::all_definitions()) by_name.push_back(&definition);
  std::ranges::sort(by_name, {}, &ops::Definition::name);

  std::string table(kTableHead);
  for (const ops::Definition* definition : by_name) {
    const std::string marks =
        fmt::format("{}{}", definition->level != nullptr ? " †" : "", definition->accepts_empty ? " ∅" : "");
    for (const ops::Signature& signature : definition->signatures) {
      table +=
          fmt::format("| `{}`{} | {} | {} | {} | {} |\n", definition->name, marks, position(definition->code),
                      types_cell(signature), slots_cell(signature.inputs), slots_cell(signature.outputs));
    }
  }
  return table;
}

TEST(OperationsPage, IsCurrent) {
  const std::filesystem::path file = source_folder() / "docs/operations.md";
  const std::string page = read_text(file);
  const std::string current = page.substr(0, page.find(kTableHead)) + operations_table();
  if (std::getenv("NNEMU_UPDATE_DOCS") != nullptr) std::ofstream(file) << current;
  EXPECT_TRUE(read_text(file) == current) << "Run this test with NNEMU_UPDATE_DOCS=1 to rewrite " << file;
}

}  // namespace
}  // namespace nnemu::test
