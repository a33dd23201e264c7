#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "emulator/models/loaded_model.h"
#include "emulator/scenario/document/node.h"

namespace nnemu {

class ModelCache {
 public:
  using Loaded = std::shared_ptr<const LoadedModel>;
  using Inputs = std::shared_ptr<const std::vector<cpu::Tensor>>;

  // A key must hold all that the result depends on.
  Loaded model(const std::string& key, const std::function<LoadedModel()>& load);
  Inputs inputs(const std::string& key, const std::function<std::vector<cpu::Tensor>()>& load);
  std::size_t weight_bytes(const std::string& key, const std::function<std::size_t()>& count);
  reader::SharedNode document(const std::string& key, const std::function<reader::SharedNode()>& parse);

  // Where the model that this part of a document describes is kept. Overrides share the parts they leave.
  Loaded& written_as(const reader::SharedNode& node) { return written_[node]; }

  // The same model, with float32 allowed to be computed as float16 in it and in those that it refers to.
  Loaded relaxed(const Loaded& model);

 private:
  SharedModel relaxed(const SharedModel& model);

  std::map<std::string, Loaded> models_;
  std::map<std::string, Inputs> inputs_;
  std::map<std::string, std::size_t> weight_bytes_;
  std::map<std::string, reader::SharedNode> documents_;
  std::map<reader::SharedNode, Loaded> written_;
  std::map<Loaded, Loaded> relaxed_loaded_;
  std::map<SharedModel, SharedModel> relaxed_models_;
};

}  // namespace nnemu
