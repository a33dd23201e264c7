#include "emulator/scenario/sections/pattern.h"

#include <fmt/core.h>

#include <algorithm>

#include "emulator/base/text.h"
#include "emulator/scenario/syntax/keys.h"
#include "emulator/scenario/syntax/measures.h"
#include "emulator/scenario/syntax/words.h"
#include "runtime/operations/definition.h"

namespace nnemu::reader {
namespace {

// Returns the parameter names of the given operations, or of all operations if the list is empty.
std::vector<std::string_view> parameter_names(const std::vector<OperationCode>& operations) {
  std::vector<std::string_view> names;
  for (const ops::Definition& definition : ops::all_definitions()) {
    if (!operations.empty() && std::ranges::find(operations, definition.code) == operations.end()) continue;
    for (const ops::Signature& signature : definition.signatures) {
      for (const ops::Slot& slot : signature.inputs) {
        if (slot.is_parameter && std::ranges::find(names, slot.name) == names.end())
          names.push_back(slot.name);
      }
    }
  }
  return names;
}

void read_parameters(const Node& node, OperationPattern& pattern) {
  require_mapping(node);
  const std::vector<std::string_view> known = parameter_names(pattern.operations);
  for (const Entry& entry : node.entries) {
    if (known.empty())
      node.fail("these operations have no parameters", "Remove 'parameters', or name another operation.");
    pattern.parameters.emplace_back(known[read_choice(*entry.key, known)], NumberBound::read(*entry.value));
  }
}

constexpr Key<OperationPattern> kPatternKeys[] = {
    key<&OperationPattern::operations, ListOf<OperationName>>("operation",
                                                              "Matches any of these operations."),
    key<&OperationPattern::types, ListOf<TensorType>>("type",
                                                      "Matches if the first input has one of these types."),
    key<&OperationPattern::rank, NumberBound>("rank", "Matches if the rank of any tensor satisfies this."),
    key<&OperationPattern::dimension, NumberBound>("dimension",
                                                   "Matches if any dimension of any tensor satisfies this."),
    key<&OperationPattern::bytes, SizeBound>("bytes", "Matches if the size of any tensor satisfies this."),
    key<&OperationPattern::unknown_shape, Flag>("unknown_shape",
                                                "Matches on whether any tensor has an unknown shape."),
    key<read_parameters, MappingOf<Name, NumberBound>>(
        "parameters", "Matches if the named scalar inputs satisfy these conditions."),
    key<&OperationPattern::feeds, ListOf<OperationName>>(
        "feeds", "Matches if one of these operations reads a result."),
};

}  // namespace

OperationPattern PatternSection::read(const Node& node) {
  if (!node.is_mapping()) return {.operations = {OperationName::read(node)}};
  OperationPattern pattern;
  Section<kPatternKeys>::read_into(node, pattern);
  for (const Entry& entry : node.entries) {
    if (entry.value->as_list().empty())
      entry.value->fail(entry.value->subject() + " is empty",
                        "Fill it in, or leave it out to match anything.");
  }
  return pattern;
}

ValueSchema PatternSection::schema() {
  return compound_schema(ValueSchema::Type::kEither, {Section<kPatternKeys>::schema, OperationName::schema},
                         "pattern");
}

}  // namespace nnemu::reader
