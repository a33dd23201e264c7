#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "runtime/device/request.h"
#include "runtime/model/extensions.h"
#include "runtime/model/model.h"

// Serialises models for cache files and .nnapi files. The encoding keeps everything that affects results, and
// omits names and operation numbers. Two models that do the same computation in the same order therefore have
// the same encoding.
namespace nnemu {

using HashFunction = ContentHash (*)(const Constant&);

// If `hash_constant` is given, each constant is replaced by its hash, and the result cannot be decoded.
std::vector<std::byte> encode_model(const Model& model, HashFunction hash_constant = nullptr);

// Says whether a model may hold nnemu's internal operations and types, as a direct device's partition does.
enum class InternalCodes : std::uint8_t { kRefused, kAllowed };

// Accepts any bytes, and returns either a valid model or an error. The model's constants point into `bytes`.
Result<SharedModel> decode_model(const std::shared_ptr<const std::vector<std::byte>>& bytes,
                                 ExtensionRegistry& extensions,
                                 InternalCodes internal = InternalCodes::kRefused);

}  // namespace nnemu
