#pragma once

#include "emulator/scenario/device_spec.h"
#include "emulator/scenario/models/model_cache.h"
#include "emulator/scenario/syntax/words.h"

namespace nnemu::reader {

inline constexpr std::string_view kBuiltinPrefix = "builtin:";

// Loads the entries of a scenario's `models`. They may refer to one another in any order, and each is loaded
// once.
class ModelLibrary {
 public:
  // `entries` may be null.
  ModelLibrary(const Node* entries, const std::vector<DeviceSpec>& devices, ModelCache& cache);

  static ValueSchema schema();

  // Loads every entry. Call it after the streams have got their models, because an entry with several
  // signatures needs to name none if its streams do.
  std::map<std::string, ModelCache::Loaded> load_all();

  // Returns the name of the model that a stream refers to. If `reference` is null, the scenario must have
  // exactly one model.
  const std::string& resolve(const Node* reference, const Node& stream) const;
  // `signature` may be null. Otherwise it replaces the one that the entry names.
  ModelCache::Loaded get(const std::string& name, bool relaxed, const Node* signature);

  ModelCache& cache() const { return cache_; }

 private:
  // One entry of `models`. Its `model` is null until it has been loaded.
  struct Slot {
    SharedNode node;
    ModelCache::Loaded model;
    ModelCache::Loaded with_other_signature;  // The model of the latest stream that chose its own signature.
    // It is set when loading begins, so that a model that refers to itself is detected.
    bool loading = false;
    std::size_t nesting = 0;     // The nesting depth of control flow.
    std::size_t operations = 0;  // Includes the operations of referenced models, once for each reference.
  };

  const Slot& load(std::size_t position, const Node& reference);
  ModelCache::Loaded load_signature(Slot& slot, const Node& signature);
  ModelCache::Loaded load_inline(Slot& slot);

  ModelCache& cache_;
  ExtensionRegistry extensions_;
  NameIndex names_{"model", "'models'"};
  std::vector<Slot> slots_;
  // The number of inline models that are being loaded, each from within the previous one.
  std::size_t depth_ = 0;
};

// Returns the document with each model that is only a path or "builtin:NAME" expanded to a mapping, so that
// an override can set its keys.
SharedNode with_models_spelled_out(const SharedNode& document);

}  // namespace nnemu::reader
