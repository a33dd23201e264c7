#include <algorithm>

#include "emulator/models/model_sources.h"
#include "emulator/models/tflite/input_shapes.h"
#include "emulator/models/tflite/scope.h"
#include "emulator/models/tflite/tensors.h"

namespace nnemu {
namespace tflite {
namespace {

LoadedModel::Port port_for(const fb::Tensor& tensor, const Value& value) {
  return {.name = text_of(tensor.name()),
          .is_int64 = tensor.element() == fb::Element::INT64,
          .is_scalar = value.rank() == 0,
          .unmerged_shape = value.rank() > kCarriedRank ? value.shape() : Dimensions{}};
}

LoadedModel import_file(const File& file, const TfliteOptions& options) {
  Budget budget(file.size());
  Source source{file};
  Emitter graph(budget);
  States states(graph);
  Scope scope(source, graph, states);
  const fb::Subgraph& main = file.subgraph(0);
  if (size_of(main.outputs()) == 0) malformed("it has no outputs");
  budget.use_operands(size_of(main.inputs()));

  LoadedModel loaded;
  Values inputs;
  for (const Dimensions& shape : input_shapes(file, options)) {
    const fb::Tensor& tensor = scope.tensor(main.inputs()->Get(inputs.size()));
    inputs.push_back(graph.input(element_type_of(tensor).with_dimensions(shape), text_of(tensor.name())));
    loaded.inputs.push_back(port_for(tensor, inputs.back()));
  }
  Values outputs = scope.lower(inputs);
  for (std::size_t at = 0; at < outputs.size(); ++at) {
    loaded.outputs.push_back(port_for(scope.tensor(main.outputs()->Get(at)), outputs[at]));
  }
  std::ranges::move(states.last_values(), std::back_inserter(outputs));
  loaded.states = states.first_values();
  if (inputs.empty() && loaded.states.empty()) no_lowering("it has no inputs");
  loaded.model = graph.finish(outputs);
  loaded.custom_operators = graph.custom_operators();
  return loaded;
}

// For a model that contradicts itself.
std::string remedy_for(const File& file, const TfliteOptions& options) {
  if (!options.input_shapes.empty()) return "Check that the input shapes given suit this model.";
  if (has_open_dimensions(file))
    return "The file leaves input dimensions open, and 1 was used. Give them in `input_shapes`.";
  return "The file is damaged or incomplete; convert or download it again.";
}

}  // namespace
}  // namespace tflite

LoadedModel import_tflite(const std::filesystem::path& file, const TfliteOptions& options) {
  const tflite::File opened(file, options.where);
  try {
    return tflite::import_file(opened, options);
  } catch (const tflite::Malformed& error) {
    throw InputError(opened.location(), fmt::format("the model does not hold together: {}", error.what()),
                     tflite::remedy_for(opened, options));
  } catch (const tflite::TooLarge& error) {
    throw InputError(opened.location(), fmt::format("the model is too large: {}", error.what()),
                     "Split it, or shrink its inputs and loops. If it should be small, the file is damaged.");
  } catch (const tflite::NoLowering& refusal) {
    throw InputError(opened.location(), fmt::format("this cannot be an NNAPI model: {}", refusal.what()),
                     "It needs inputs and outputs that are tensors of numbers, none of them empty.");
  }
}

}  // namespace nnemu
