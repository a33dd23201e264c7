#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <span>
#include <typeinfo>
#include <unordered_map>
#include <utility>
#include <vector>

#include "cpu_ref/tensor.h"
#include "runtime/device/request.h"

namespace nnemu {

// A thread-safe cache of what several worlds would each compute: inputs, reference outputs, the outputs of
// steps, verdicts and lowered partitions. When it is full, the entries that were used longest ago are
// evicted.
//
// Its contents depend on thread scheduling. That cannot affect any report, provided that each key covers
// everything that determines its value. Values of different types never share a key. A type that owns memory
// must say how much, with a member function bytes().
class ResultCache {
 public:
  using Key = std::span<const ContentHash>;
  using Outputs = std::shared_ptr<const std::vector<cpu::Tensor>>;

  static constexpr std::size_t kMaxEntries = 65'536;
  static constexpr std::size_t kMaxBytes = std::size_t{256} << 20;

  // With kSame, every world that uses the cache must have the same devices and CPU. They then also share what
  // the devices derive from a model, such as its support and its times.
  enum class Devices { kMayDiffer, kSame };
  explicit ResultCache(Devices devices) : devices_(devices) {}
  ResultCache() = default;

  bool has_same_devices() const { return devices_ == Devices::kSame; }

  // Returns null on a miss.
  template <class T>
  std::shared_ptr<const T> find(Key key) {
    return std::static_pointer_cast<const T>(find(combine(key, typeid(T))));
  }

  template <class T>
  void add(Key key, const std::shared_ptr<const T>& value) {
    std::size_t bytes = sizeof(T);
    if constexpr (requires { value->bytes(); }) bytes += value->bytes();
    add(combine(key, typeid(T)), value, bytes);
  }

  // `compute` returns a shared pointer, which is null for a result that must not be kept.
  template <class T>
  std::shared_ptr<const T> find_or_compute(Key key, const auto& compute) {
    if (std::shared_ptr<const T> known = find<T>(key)) return known;
    std::shared_ptr<const T> computed = compute();
    if (computed) add(key, computed);
    return computed;
  }

  // Returns a part of a key that stands for an object which never changes. No other object ever gets the same
  // one, even if it reuses the address.
  ContentHash identity_of(const std::shared_ptr<const void>& object);
  // Returns a part of a key that is equal only for models that do the same computation.
  ContentHash fingerprint_of(const SharedModel& model);

  // Returns the number of values that have been computed for the cache so far.
  std::uint64_t additions() const;

 private:
  struct Entry {
    ContentHash key;
    std::shared_ptr<const void> value;
    std::size_t bytes = 0;
  };
  struct Identity {
    std::weak_ptr<const void> object;
    ContentHash number = ContentHash::kUnknown;
  };

  static ContentHash combine(Key key, const std::type_info& type);
  ContentHash read_fingerprint(const Model& model);
  std::shared_ptr<const void> find(ContentHash key);
  void add(ContentHash key, std::shared_ptr<const void> value, std::size_t bytes);

  Devices devices_ = Devices::kMayDiffer;
  mutable std::mutex mutex_;
  std::list<Entry> newest_first_;
  std::unordered_map<ContentHash, std::list<Entry>::iterator> entries_;
  std::size_t bytes_ = 0;
  std::uint64_t additions_ = 0;
  std::unordered_map<const void*, Identity> identities_;
  std::uint64_t identity_count_ = 0;
  std::size_t sweep_at_ = 0;
};

std::size_t bytes_in(std::span<const cpu::Tensor> tensors);
// Estimates the memory that only this model keeps alive. That leaves out the weights that it shares.
std::size_t bytes_owned_by(const Model& model);

}  // namespace nnemu
