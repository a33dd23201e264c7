#pragma once

#include <string>

#include "runtime/async/task.h"
#include "runtime/partition/plan.h"

namespace nnemu {

// What an application gives to turn compilation caching on.
struct CacheSettings {
  std::string directory;
  CacheToken token{};
};

// Android's token for one step. `block` is null in a single-device plan. The model itself is not part of it.
CacheToken step_token(const CacheToken& application_token, const Block* block, const Step& step,
                      const PrepareRequest& request);

// Prepares from the step's cache files if they all exist. Otherwise, or if that fails, creates them and
// prepares in full. Sets `step.cache`.
Task<Result<std::shared_ptr<PreparedModel>>> prepare_with_cache(const CacheSettings& settings,
                                                                const Block* block, Step& step,
                                                                PrepareRequest request);

}  // namespace nnemu
