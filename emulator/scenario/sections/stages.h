#pragma once

#include <vector>

#include "emulator/scenario/sections/model_keys.h"

namespace nnemu::reader {

// The `stages` of a pipeline, complete apart from their inputs.
struct StageList {
  // The pipeline's name and `max_in_flight` must be set. Its keys about models are the defaults of its
  // stages.
  static StageList read(const Node& list, const StreamDraft& pipeline, const StreamContext& context);
  static ValueSchema schema();

  std::vector<StreamDraft> stages;
  // Owns the nodes that the drafts point to, each of which holds a stage's own keys and the inherited ones.
  std::vector<SharedNode> nodes;
};

}  // namespace nnemu::reader
