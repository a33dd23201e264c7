#include "emulator/simulation/devices/values/result_cache.h"

#include "emulator/models/nnapi/codec.h"
#include "emulator/simulation/devices/values/content_hash.h"
#include "runtime/model/ordering.h"

namespace nnemu {
namespace {

// Large weights are hashed only once, because every world's models share them.
ContentHash hash_of_constant(const Constant& constant) {
  constexpr std::size_t kLargestHashedAgain = 1024;
  const auto compute = [&] { return hash_of(constant.bytes()); };
  return constant.bytes().size() <= kLargestHashedAgain ? compute()
                                                        : *constant.derived<ContentHash>("hash", compute);
}

}  // namespace

ContentHash ResultCache::combine(Key key, const std::type_info& type) {
  return ContentHash{static_cast<std::uint64_t>(hash_of(std::as_bytes(key))) ^ type.hash_code()};
}

std::shared_ptr<const void> ResultCache::find(ContentHash key) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(key);
  if (found == entries_.end()) return nullptr;
  newest_first_.splice(newest_first_.begin(), newest_first_, found->second);
  return found->second->value;
}

void ResultCache::add(ContentHash key, std::shared_ptr<const void> value, std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  ++additions_;
  if (bytes > kMaxBytes) return;
  if (const auto replaced = entries_.find(key); replaced != entries_.end()) {
    bytes_ -= replaced->second->bytes;
    newest_first_.erase(replaced->second);
  }
  entries_[key] = newest_first_.insert(newest_first_.begin(), {key, std::move(value), bytes});
  bytes_ += bytes;
  while (entries_.size() > kMaxEntries || bytes_ > kMaxBytes) {
    bytes_ -= newest_first_.back().bytes;
    entries_.erase(newest_first_.back().key);
    newest_first_.pop_back();
  }
}

ContentHash ResultCache::identity_of(const std::shared_ptr<const void>& object) {
  const std::lock_guard lock(mutex_);
  // Removing dead entries only when the table has doubled keeps the amortised cost per entry constant.
  if (identities_.size() > sweep_at_) {
    std::erase_if(identities_, [](const auto& entry) { return entry.second.object.expired(); });
    sweep_at_ = 2 * identities_.size();
  }
  Identity& identity = identities_[object.get()];
  if (identity.object.expired()) identity = {object, ContentHash{++identity_count_}};
  return identity.number;
}

ContentHash ResultCache::fingerprint_of(const SharedModel& model) {
  struct Fingerprint {
    ContentHash hash;
  };
  const ContentHash identity = identity_of(model);
  const auto read = [&] { return std::make_shared<Fingerprint>(Fingerprint{read_fingerprint(*model)}); };
  return find_or_compute<Fingerprint>({&identity, 1}, read)->hash;
}

// The encoding leaves out some things that can change results or times: callbacks, which operations are
// auxiliary, and the names by which a device selects operations.
ContentHash ResultCache::read_fingerprint(const Model& model) {
  std::vector<ContentHash> parts{hash_of(encode_model(model, hash_of_constant))};
  std::vector<const Model*> models = referenced_models(model);
  models.push_back(&model);
  for (const Model* each : models) {
    for (const Operation& operation : each->operations) {
      parts.push_back(operation.callback ? identity_of(operation.callback)
                                         : hash_of(std::as_bytes(std::span(operation.name))));
      parts.push_back(static_cast<ContentHash>(operation.is_auxiliary));
    }
  }
  return hash_of(std::as_bytes(std::span(parts)));
}

std::uint64_t ResultCache::additions() const {
  const std::lock_guard lock(mutex_);
  return additions_;
}

std::size_t bytes_in(std::span<const cpu::Tensor> tensors) {
  std::size_t bytes = 0;
  for (const cpu::Tensor& tensor : tensors) bytes += tensor.bytes.size();
  return bytes;
}

std::size_t bytes_owned_by(const Model& model) {
  std::size_t bytes = model.operands.size() * sizeof(Operand);
  for (const Operand& operand : model.operands) {
    // The kernels keep a packed copy of the weights.
    if (operand.value.use_count() == 1) bytes += 2 * operand.value->bytes().size();
  }
  return bytes;
}

}  // namespace nnemu
