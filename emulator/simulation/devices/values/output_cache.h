#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "runtime/device/request.h"
#include "runtime/model/output_shape.h"

namespace nnemu {

// Caches the outputs of one model's successful runs, keyed by the content hashes of their inputs. When the
// cache is full, it is emptied.
class OutputCache {
 public:
  enum class Key : std::uint64_t { kNone = 0 };

  struct Output {
    std::vector<std::byte> bytes;
    ContentHash hash = ContentHash::kUnknown;
  };
  struct Entry {
    std::vector<Output> outputs;
    std::vector<OutputShape> shapes;
    Duration elapsed{};

    // Writes the cached outputs. It skips any output whose buffer already has the right content hash.
    void write_to(std::span<const Argument> arguments) const {
      for (std::size_t index = 0; index < arguments.size(); ++index) {
        const Argument& argument = arguments[index];
        if (argument.hash == nullptr || *argument.hash != outputs[index].hash) copy(outputs[index], argument);
      }
    }
    bool fits(std::span<const Argument> arguments) const;
    std::size_t bytes() const;
  };

  // Each prepared model that uses the cache may add this many entries, even beyond the two limits below.
  // Otherwise streams that take turns would evict each other's results, and every execution would have to be
  // computed.
  static constexpr std::size_t kEntriesForEachUser = 2;
  static constexpr std::size_t kMaxEntries = 256;
  static constexpr std::size_t kMaxBytes = std::size_t{32} << 20;  // A single entry may exceed this.

  // Returns kNone, meaning not cacheable, if an input has no content hash or an output is omitted.
  static Key key_of(const ExecuteRequest& request) {
    std::uint64_t key = 1;
    for (const Argument& input : request.inputs) {
      if (input.omitted()) {
        key = mix(key, 0);
      } else if (input.hash != nullptr && *input.hash != ContentHash::kUnknown) {
        key = mix(key, static_cast<std::uint64_t>(*input.hash));
      } else {
        return Key::kNone;
      }
    }
    for (const Argument& output : request.outputs) {
      if (output.omitted()) return Key::kNone;
    }
    return Key{key};
  }
  // Returns the key for a model whose result also depends on the argument shapes and on the loop timeout.
  static Key key_with_shapes_of(const ExecuteRequest& request);

  // Streams that vary their inputs use the same inputs, so capacity for one stream's inputs is enough for all
  // of them.
  explicit OutputCache(std::size_t inputs_per_stream = 1) : varied_entries_(2 * (inputs_per_stream - 1)) {}

  void add_user() { ++users_; }
  void remove_user() { --users_; }

  // Returns null on a miss. The entry stays valid until the next add().
  const Entry* find(Key key) { return key == latest_key_ ? latest_ : look_up(key); }
  void add(Key key, std::shared_ptr<const Entry> entry);

 private:
  static constexpr std::uint64_t mix(std::uint64_t key, std::uint64_t bits) {
    key = (key ^ bits) * 0x9e3779b97f4a7c15;
    return key ^ (key >> 29);
  }
  static void copy(const Output& output, const Argument& argument);
  const Entry* look_up(Key key);

  // The number of further entries that are allowed beyond the limits, because streams vary their inputs.
  std::size_t varied_entries_;
  // The entry that was last found or added. A repeated key then needs no lookup, and kNone always gives null.
  Key latest_key_ = Key::kNone;
  const Entry* latest_ = nullptr;
  std::unordered_map<Key, std::shared_ptr<const Entry>> entries_;
  std::size_t bytes_ = 0;
  std::size_t users_ = 0;
};

}  // namespace nnemu
