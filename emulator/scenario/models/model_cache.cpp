#include "emulator/scenario/models/model_cache.h"

#include "emulator/models/convert_precision.h"
#include "emulator/models/lowering/lower.h"
#include "emulator/models/nnapi/graph_of.h"

namespace nnemu {

ModelCache::Loaded ModelCache::model(const std::string& key, const std::function<LoadedModel()>& load) {
  Loaded& kept = models_[key];
  if (!kept) kept = std::make_shared<const LoadedModel>(load());
  return kept;
}

ModelCache::Inputs ModelCache::inputs(const std::string& key,
                                      const std::function<std::vector<cpu::Tensor>()>& load) {
  Inputs& kept = inputs_[key];
  if (!kept) kept = std::make_shared<const std::vector<cpu::Tensor>>(load());
  return kept;
}

std::size_t ModelCache::weight_bytes(const std::string& key, const std::function<std::size_t()>& count) {
  std::size_t& kept = weight_bytes_[key];
  if (kept == 0) kept = count();
  return kept;
}

reader::SharedNode ModelCache::document(const std::string& key,
                                        const std::function<reader::SharedNode()>& parse) {
  reader::SharedNode& kept = documents_[key];
  if (!kept) kept = parse();
  return kept;
}

ModelCache::Loaded ModelCache::relaxed(const Loaded& model) {
  Loaded& kept = relaxed_loaded_[model];
  if (kept) return kept;
  LoadedModel copy = *model;
  copy.model = relaxed(model->model);
  return kept = std::make_shared<const LoadedModel>(std::move(copy));
}

ModelCache::Loaded ModelCache::for_framework(const Loaded& model, const std::vector<Dimensions>& input_shapes,
                                             bool computes_values) {
  if (model->graph && !computes_values) return model;
  Loaded& kept = for_frameworks_[{model, input_shapes, computes_values}];
  if (kept) return kept;
  const source::SharedGraph graph = source::graph_of(*model, input_shapes);
  LoadedModel lowered = computes_values ? source::lower_graph(graph, source::Target::kInternal) : *model;
  lowered.graph = graph;
  return kept = in_place_of(*model, std::move(lowered));
}

ModelCache::Loaded ModelCache::converted(const Loaded& model, ModelPrecision precision,
                                         const SourceLocation& where) {
  Loaded& kept = converted_[{model, precision}];
  if (kept) return kept;
  const source::SharedGraph original = source::graph_of(*model);
  const source::SharedGraph graph = source::convert_precision(original, precision, where);
  if (graph == original) return kept = model;
  LoadedModel lowered = source::lower_graph(graph, source::Target::kTimingOnly);
  lowered.converted_to = precision;
  return kept = std::make_shared<const LoadedModel>(std::move(lowered));
}

ModelCache::Loaded ModelCache::for_nnapi(const Loaded& model) {
  if (!model->converted_to) return model;
  Loaded& kept = for_nnapi_[model];
  if (kept) return kept;
  return kept = in_place_of(*model, source::lower_graph(model->graph, source::Target::kNnapi));
}

ModelCache::Loaded ModelCache::in_place_of(const LoadedModel& model, LoadedModel lowered) {
  lowered.converted_to = model.converted_to;
  if (model.model->relaxed && !lowered.model->relaxed) lowered.model = relaxed(lowered.model);
  return std::make_shared<const LoadedModel>(std::move(lowered));
}

SharedModel ModelCache::relaxed(const SharedModel& model) {
  SharedModel& kept = relaxed_models_[model];
  if (kept) return kept;
  Model copy = *model;
  copy.relaxed = true;
  for (Operand& operand : copy.operands) {
    if (operand.model) operand.model = relaxed(operand.model);
  }
  return kept = std::make_shared<const Model>(std::move(copy));
}

}  // namespace nnemu
