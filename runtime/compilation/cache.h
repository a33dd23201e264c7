#pragma once

#include <string>

#include "runtime/async/task.h"
#include "runtime/partition/plan.h"

namespace nnemu {

// The settings with which an application turns on compilation caching.
struct CacheSettings {
  std::string directory;
  CacheToken token{};
};

// Returns the cache token of one step, derived as on Android. The token does not depend on the model itself.
// `block` is null in a single-device plan.
CacheToken step_token(const CacheToken& application_token, const Block* block, const Step& step,
                      const PrepareRequest& request);

// Prepares the step from its cache files if they all exist. If they don't, or if that fails, it creates the
// files and compiles the step in full. Records the outcome in `step.cache`.
Task<Result<std::shared_ptr<PreparedModel>>> prepare_with_cache(const CacheSettings& settings,
                                                                const Block* block, Step& step,
                                                                PrepareRequest request);

}  // namespace nnemu
