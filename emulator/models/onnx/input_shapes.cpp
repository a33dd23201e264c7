#include "emulator/models/onnx/input_shapes.h"

#include <algorithm>
#include <set>
#include <string_view>
#include <utility>

#include "emulator/base/text.h"
#include "emulator/models/graph/budget.h"
#include "emulator/models/graph/shapes.h"
#include "runtime/core/format.h"

namespace nnemu::source::onnx {
namespace {

using Inputs = std::vector<const ValueDescription*>;

Inputs run_time_inputs(const GraphDescription& graph) {
  std::set<std::string_view> constants;
  for (const Tensor& constant : graph.constants) constants.insert(constant.name);
  Inputs inputs;
  for (const ValueDescription& input : graph.inputs) {
    if (!constants.contains(input.name)) inputs.push_back(&input);
  }
  return inputs;
}

// Returns "[1, 3, height, ?]".
std::string pattern_of(const ValueDescription& input) {
  if (!input.shape) return "[...]";
  std::string pattern;
  for (const DimensionDescription& dimension : *input.shape) {
    if (!pattern.empty()) pattern += ", ";
    if (dimension.size) {
      pattern += std::to_string(*dimension.size);
    } else {
      pattern += dimension.name.empty() ? "?" : shown_name(dimension.name);
    }
  }
  return "[" + pattern + "]";
}

const ValueDescription& input_called(const Inputs& inputs, const std::string& key,
                                     const SourceLocation& where) {
  std::vector<std::string_view> names;
  for (const ValueDescription* input : inputs) {
    if (input->name == key) return *input;
    names.push_back(input->name);
  }
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    if (key == std::to_string(at)) return *inputs[at];
  }
  throw InputError(where, "the model has no input " + in_quotes(key),
                   fmt::format("Use a position from 0, or a name: {}.", shown_name(listing(names))));
}

void check_shape_fits(const ValueDescription& input, const Dimensions& shape, const SourceLocation& where) {
  const auto fits = [](std::uint32_t size, const DimensionDescription& declared) {
    return !declared.size || *declared.size == size;
  };
  if (!input.shape || std::ranges::equal(shape, *input.shape, fits)) return;
  throw InputError(where,
                   fmt::format("input {} cannot have shape {}", in_quotes(input.name), to_string(shape)),
                   fmt::format("The file allows {}.", pattern_of(input)));
}

bool is_batch(const ValueDescription& input, std::size_t axis) {
  const std::string name = to_lower((*input.shape)[axis].name);
  return name == "batch" || name == "batch_size" || (axis == 0 && input.shape->size() > 1);
}

// Returns the input, with each open dimension filled in if its name has a size or it is a batch dimension.
ValueDescription with_defaults(ValueDescription input, const InputShapes& shapes) {
  for (std::size_t axis = 0; input.shape && axis < input.shape->size(); ++axis) {
    DimensionDescription& dimension = (*input.shape)[axis];
    if (dimension.size) continue;
    if (const auto named = shapes.named_dimensions.find(dimension.name);
        named != shapes.named_dimensions.end()) {
      dimension.size = named->second;
    } else if (is_batch(input, axis)) {
      dimension.size = 1;
    }
  }
  return input;
}

void note_named_dimensions(const ValueDescription& input, const Dimensions& shape, InputShapes& shapes) {
  for (std::size_t axis = 0; input.shape && axis < shape.size(); ++axis) {
    const std::string& name = (*input.shape)[axis].name;
    if (!name.empty() && name != "?") shapes.named_dimensions.emplace(name, shape[axis]);
  }
}

}  // namespace

std::optional<Dimensions> InputShapes::declared_shape(const ValueDescription& value) const {
  if (!value.shape) return std::nullopt;
  Dimensions shape;
  for (const DimensionDescription& dimension : *value.shape) {
    const auto named = named_dimensions.find(dimension.name);
    if (!dimension.size && named == named_dimensions.end()) return std::nullopt;
    shape.push_back(dimension.size ? to_size(*dimension.size) : named->second);
  }
  return shape;
}

InputShapes settle_input_shapes(const GraphDescription& graph, const std::map<std::string, Dimensions>& given,
                                const SourceLocation& where) {
  const Inputs inputs = run_time_inputs(graph);
  InputShapes shapes;
  for (const auto& [key, shape] : given) {
    const ValueDescription& input = input_called(inputs, key, where);
    check_shape_fits(input, shape, where);
    if (!shapes.by_input.emplace(input.name, shape).second) {
      throw InputError(where, fmt::format("the shape of input {} is given twice", in_quotes(input.name)),
                       "Remove one.");
    }
    note_named_dimensions(input, shape, shapes);
  }
  for (const ValueDescription* input : inputs) {
    // An empty InputShapes knows no named dimension, so this tests the shape as the file alone gives it.
    shapes.has_open_dimensions |= !InputShapes().declared_shape(*input);
    if (input->shape && !input->shape->empty() && is_batch(*input, 0))
      note_named_dimensions(*input, {1}, shapes);
  }

  constexpr std::size_t kMaxListed = 8;
  std::size_t open_count = 0;
  std::string wanted;
  for (const ValueDescription* input : inputs) {
    if (shapes.by_input.contains(input->name)) continue;
    const ValueDescription settled = with_defaults(*input, shapes);
    if (const std::optional<Dimensions> shape = shapes.declared_shape(settled)) {
      shapes.by_input[input->name] = *shape;
    } else if (input->type == ElementType::kOther) {
      shapes.by_input[input->name] = {};  // A sequence or a map has no shape.
    } else if (++open_count <= kMaxListed) {
      wanted +=
          fmt::format("{}{}: {}", wanted.empty() ? "" : ", ", in_quotes(input->name), pattern_of(settled));
    }
  }
  if (open_count > 0) {
    throw InputError(where, "the model leaves the sizes of its inputs open",
                     fmt::format("Give the sizes that your app uses, as `input_shapes: {{{}{}}}`.", wanted,
                                 open_count > kMaxListed ? ", ..." : ""));
  }
  return shapes;
}

}  // namespace nnemu::source::onnx
