#include "emulator/scenario/sections/numerics.h"

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include "emulator/base/text.h"
#include "emulator/models/operator_names.h"
#include "emulator/scenario/operator_equivalents.h"
#include "emulator/scenario/sections/operator_names.h"
#include "emulator/scenario/syntax/keys.h"
#include "runtime/core/format.h"

namespace nnemu::reader {
namespace {

void keep_in_float32(const OperatorName& name, cpu::Numerics& numerics) {
  if (name.code()) numerics.keep_float32.push_back(*name.code());
  numerics.keep_float32_operators.emplace_back(name.text());
}

// Adds the operators of the other format that the name covers.
void keep_equivalents(const OperatorName& name, cpu::Numerics& numerics) {
  const std::vector<OperatorEquivalence> rows = operator_equivalences();
  for (const OperatorEquivalence& row : rows) {
    if (!name.code() && name == row.onnx.front()) {
      for (const OperatorName& other : row.tflite) keep_in_float32(other, numerics);
    }
    // CONV_2D covers only some Conv nodes. Those are lowered to that operation, so its code selects them.
    const bool has_variants = std::ranges::count(rows, row.onnx, &OperatorEquivalence::onnx) > 1;
    if (!has_variants && std::ranges::count(row.tflite, name) > 0)
      numerics.keep_float32_operators.insert(numerics.keep_float32_operators.end(), row.onnx.begin(),
                                             row.onnx.end());
  }
}

void read_kept_operators(const Node& list, cpu::Numerics& numerics) {
  numerics.keep_float32.clear();
  numerics.keep_float32_operators.clear();
  for (const Node* item : list.as_list()) {
    const OperatorName name = OperatorNameSyntax::read(*item);
    const std::span<const std::string_view> operators = source::known_operator_names();
    const auto is_same = [&](std::string_view known) { return equal_ignoring_case(known, name.text()); };
    if (!name.code() && std::ranges::none_of(operators, is_same)) {
      std::vector<std::string_view> known = OperationName::words();
      known.insert(known.end(), operators.begin(), operators.end());
      item->fail(fmt::format("{} is not known in keep_float32", in_quotes(name.text())),
                 suggest(name.text(), known));
    }
    keep_in_float32(name, numerics);
    keep_equivalents(name, numerics);
  }
}

constexpr Key<cpu::Numerics> kNumericsKeys[] = {
    key<&cpu::Numerics::storage, Choice<cpu::Precision>>(
        "float", "The precision in which float32 tensors are stored."),
    key<&cpu::Numerics::accumulation, Choice<cpu::Precision>>("accumulate", "The precision of partial sums."),
    key<&cpu::Numerics::only_if_relaxed, Flag>("only_if_relaxed",
                                               "Use float16 only for models that allow it."),
    key<read_kept_operators, ListOf<OperatorNameSyntax>>(
        "keep_float32", "Operations or operators that always run in float32."),
    key<&cpu::Numerics::rounding, Choice<cpu::Rounding>>("rounding",
                                                         "The rounding method for requantising sums."),
};

}  // namespace

void NumericsSection::read_into(const Node& node, cpu::Numerics& numerics) {
  Section<kNumericsKeys>::read_into(node, numerics);
}

ValueSchema NumericsSection::schema() { return Section<kNumericsKeys>::schema(); }

}  // namespace nnemu::reader
