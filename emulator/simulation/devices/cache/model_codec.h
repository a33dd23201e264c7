#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/device/request.h"
#include "runtime/model/extensions.h"
#include "runtime/model/model.h"

// A model as bytes, for cache files. It keeps all that decides results, and leaves out names and operation
// numbers, so two models that compute the same way in the same order have the same bytes.
namespace nnemu {

std::vector<std::byte> encode_model(const Model& model);
// Equal for models whose bytes would be. It copies no weights.
ContentHash fingerprint_of(const Model& model);

// Any bytes give a valid model or a failure. Constants refer into them.
Result<SharedModel> decode_model(const std::shared_ptr<const std::vector<std::byte>>& bytes,
                                 ExtensionRegistry& extensions);

}  // namespace nnemu
