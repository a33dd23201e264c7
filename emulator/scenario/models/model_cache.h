#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "emulator/models/loaded_model.h"
#include "emulator/scenario/document/node.h"

namespace nnemu {

class ModelCache {
 public:
  using Loaded = std::shared_ptr<const LoadedModel>;
  using Inputs = std::shared_ptr<const std::vector<cpu::Tensor>>;

  // Each function returns the cached result for `key`, or computes it. The key must cover everything that the
  // result depends on.
  Loaded model(const std::string& key, const std::function<LoadedModel()>& load);
  Inputs inputs(const std::string& key, const std::function<std::vector<cpu::Tensor>()>& load);
  std::size_t weight_bytes(const std::string& key, const std::function<std::size_t()>& count);
  reader::SharedNode document(const std::string& key, const std::function<reader::SharedNode()>& parse);

  // Returns the cache entry for the inline model that `node` describes. Variants of a document share the
  // nodes that their overrides do not touch, so they share these entries too.
  Loaded& written_as(const reader::SharedNode& node) { return written_[node]; }

  // Returns a copy of the model, and of the models that it refers to, that allows float32 to be computed as
  // float16.
  Loaded relaxed(const Loaded& model);

  // Returns the model as if it had been converted to `precision`. It has a graph, and is lowered only for
  // timing, so pass it to for_framework() or for_nnapi() next. Throws InputError, located at `where`.
  Loaded converted(const Loaded& model, ModelPrecision precision, const SourceLocation& where);
  // Returns the model as an application would hand it to NNAPI.
  Loaded for_nnapi(const Loaded& model);

  // Returns the model as a framework sees it, which always has a graph. If `computes_values`, it is lowered
  // with the types that the framework's partitions use. `input_shapes` fixes the shapes that the model leaves
  // open.
  Loaded for_framework(const Loaded& model, const std::vector<Dimensions>& input_shapes,
                       bool computes_values);

 private:
  SharedModel relaxed(const SharedModel& model);
  // Returns `lowered` with the properties of `model` that its graph does not record.
  Loaded in_place_of(const LoadedModel& model, LoadedModel lowered);

  std::map<std::string, Loaded> models_;
  std::map<std::string, Inputs> inputs_;
  std::map<std::string, std::size_t> weight_bytes_;
  std::map<std::string, reader::SharedNode> documents_;
  std::map<reader::SharedNode, Loaded> written_;
  std::map<Loaded, Loaded> relaxed_loaded_;
  std::map<std::pair<Loaded, ModelPrecision>, Loaded> converted_;
  std::map<Loaded, Loaded> for_nnapi_;
  std::map<std::tuple<Loaded, std::vector<Dimensions>, bool>, Loaded> for_frameworks_;
  std::map<SharedModel, SharedModel> relaxed_models_;
};

}  // namespace nnemu
