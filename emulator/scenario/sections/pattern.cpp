#include "emulator/scenario/sections/pattern.h"

#include <algorithm>
#include <cmath>

#include "emulator/base/text.h"
#include "emulator/scenario/sections/operator_names.h"
#include "emulator/scenario/syntax/keys.h"
#include "emulator/scenario/syntax/measures.h"
#include "emulator/scenario/syntax/numbers.h"
#include "emulator/scenario/syntax/words.h"
#include "runtime/core/format.h"
#include "runtime/operations/definition.h"

namespace nnemu::reader {
namespace {

// Returns the parameter names of the given operations. A file's operators use NNAPI's names for their
// parameters, so the names of all operations are returned if the list is empty or has an operator that is not
// an NNAPI operation.
std::vector<std::string_view> parameter_names(const std::vector<OperatorName>& operations) {
  const bool wants_all = operations.empty() || std::ranges::any_of(operations, [](const OperatorName& name) {
                           return !name.code();
                         });
  std::vector<std::string_view> names;
  for (const ops::Definition& definition : ops::all_definitions()) {
    if (!wants_all && std::ranges::count(operations, OperatorName(definition.code)) == 0) continue;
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

void read_axes(const Node& node, OperationPattern& pattern) {
  constexpr double kMostAxes = 16;
  require_mapping(node);
  for (const Entry& entry : node.entries) {
    const std::optional<double> number = parse_number(entry.key->text);
    if (!number || *number != std::trunc(*number) || std::abs(*number) > kMostAxes) {
      entry.key->fail(in_quotes(entry.key->text) + " is not an axis",
                      "Write 0 for the first axis, 1 for the second, or -1 for the last.");
    }
    const auto axis = static_cast<std::int32_t>(*number);
    if (std::ranges::count(pattern.axes, axis, &std::pair<std::int32_t, Bound>::first) > 0)
      fail_repeated(*entry.key);
    pattern.axes.emplace_back(axis, NumberBound::read(*entry.value));
  }
}

// Accepts NNAPI's names for types, and those of model files.
struct PatternType {
  static constexpr Named<OperandCode> kFileTypes[] = {
      {OperandCode::kTensorQuant8Asymm, "uint8"},   {OperandCode::kTensorQuant8AsymmSigned, "int8"},
      {OperandCode::kTensorQuant16Asymm, "uint16"}, {OperandCode::kTensorQuant16Symm, "int16"},
      {OperandCode::kTensorUint32, "uint32"},       {OperandCode::kTensorUint64, "uint64"},
      {OperandCode::kTensorInt64, "int64"},         {OperandCode::kTensorFloat64, "float64"},
      {OperandCode::kTensorBool8, "bool"}};

  static OperandCode read(const Node& node) {
    if (const std::optional<OperandCode> code = find_tensor_code(node.text)) return *code;
    // The schema lists NNAPI's names first, which cannot match here. Subtracting their number gives a
    // position in kFileTypes.
    return kFileTypes[read_choice(node, schema().words) - TensorType::words().size()].value;
  }
  static ValueSchema schema() {
    std::vector<std::string_view> words = TensorType::words();
    for (const Named<OperandCode>& type : kFileTypes) words.push_back(type.name);
    return word_schema(ValueSchema::Type::kChoice, std::move(words));
  }
};

constexpr Key<OperationPattern> kPatternKeys[] = {
    key<&OperationPattern::operations, ListOf<OperatorNameSyntax>>(
        "operation", "Matches any of these operations or operators."),
    key<&OperationPattern::types, ListOf<PatternType>>("type",
                                                       "Matches if the first input has one of these types."),
    key<&OperationPattern::version, NumberBound>("version",
                                                 "Matches if the operator's version satisfies this."),
    key<&OperationPattern::numbers, ListOf<Integer<0, 0xffffffff>>>(
        "number", "Matches the nodes or operations with these numbers, which count from 0."),
    key<&OperationPattern::rank, NumberBound>("rank", "Matches if the rank of any tensor satisfies this."),
    key<&OperationPattern::dimension, NumberBound>("dimension",
                                                   "Matches if any dimension of any tensor satisfies this."),
    key<&OperationPattern::bytes, SizeBound>("bytes", "Matches if the size of any tensor satisfies this."),
    key<&OperationPattern::unknown_shape, Flag>("unknown_shape",
                                                "Matches on whether any tensor has an unknown shape."),
    key<read_axes, MappingOf<Name, NumberBound>>(
        "axes", "Matches if the first input or output has these sizes, by axis. The last axis is -1."),
    key<&OperationPattern::channels, NumberBound>(
        "channels", "Matches if the number of channels of the first input or output satisfies this."),
    key<&OperationPattern::channels_not_multiple_of, Integer<1, 0xffffffff>>(
        "channels_not_multiple_of",
        "Matches if the number of channels of the first input or output is not a multiple of this."),
    key<&OperationPattern::kernel, NumberBound>(
        "kernel", "Matches a convolution or pooling whose window satisfies this along any axis."),
    key<&OperationPattern::stride, NumberBound>(
        "stride", "Matches a convolution or pooling whose stride satisfies this along any axis."),
    key<&OperationPattern::dilation, NumberBound>(
        "dilation", "Matches a convolution or pooling whose dilation satisfies this along any axis."),
    key<read_parameters, MappingOf<Name, NumberBound>>(
        "parameters", "Matches if the named scalar inputs satisfy these conditions."),
    key<&OperationPattern::feeds, ListOf<OperatorNameSyntax>>(
        "feeds", "Matches if one of these operations reads a result."),
};

}  // namespace

OperationPattern PatternSection::read(const Node& node) {
  if (!node.is_mapping()) return {.operations = {OperatorNameSyntax::read(node)}};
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
  return compound_schema(ValueSchema::Type::kEither,
                         {Section<kPatternKeys>::schema, OperatorNameSyntax::schema}, "pattern");
}

}  // namespace nnemu::reader
