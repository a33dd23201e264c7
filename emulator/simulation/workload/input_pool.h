#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <tuple>
#include <unordered_set>
#include <utility>
#include <vector>

#include "emulator/simulation/devices/virtual_device.h"
#include "emulator/simulation/values/input_set.h"

// Which inputs a stream sends.
namespace nnemu {

// The most different inputs that any one of the scenario's streams may send.
std::size_t max_inputs_per_stream(const Scenario& scenario);

// The inputs that a stream may send: those that it was given, or a bounded number of random ones. Each is
// made when it is first needed.
class InputPool {
 public:
  // `result_cache` may be null.
  InputPool(const StreamSpec& stream, ResultCache* result_cache);
  InputPool(const InputPool&) = delete;
  InputPool& operator=(const InputPool&) = delete;
  ~InputPool() = default;

  bool is_random() const { return !stream_.inputs || stream_.inputs->empty(); }
  std::size_t size() const { return size_; }

  // One input that is chosen without computing anything, for a stream that needs no more.
  InputSet& plain() { return candidates_.front(); }

  // Random inputs are chosen so that each has a usable reference, whose outputs differ from those of the one
  // before it, as far as the model allows.
  InputSet& at(std::size_t index) {
    while (chosen_.size() <= index) choose_next();
    return *chosen_[index];
  }

  // The next index, wrapping around, whose outputs would be wrong if they were those of `index`. If there is
  // no such input, it is simply the next index.
  std::size_t next_with_other_outputs(std::size_t index);

 private:
  void add_candidate();
  InputSet& next_candidate();
  void choose_next();
  bool outputs_differ(const std::vector<cpu::Tensor>* earlier, InputSet& later) const;

  const StreamSpec& stream_;
  ResultCache* result_cache_;
  ReferenceModel reference_model_;
  std::size_t size_;
  std::deque<InputSet> candidates_;
  std::size_t candidates_seen_ = 0;
  bool allow_negative_ = true;
  std::vector<InputSet*> chosen_;
  std::vector<std::optional<std::size_t>> successors_;
};

// Streams with the same model, inputs and tolerance share a pool, and so its references and verdicts.
class InputPools {
 public:
  explicit InputPools(ResultCache* result_cache) : result_cache_(result_cache) {}

  InputPool& of(const StreamSpec& stream);

 private:
  using Key = std::tuple<const void*, const void*, double, double, double>;

  ResultCache* result_cache_;
  std::map<Key, InputPool> pools_;
};

// One stream's way through its pool. Given samples are sent in turn. Random inputs are too, but only once
// something can change values; until then a single one is repeated, which costs nothing to judge again.
class InputSequence {
 public:
  InputSequence(InputPool& pool, const Scenario& scenario);

  InputSet& next() { return varies_ ? advance() : pool_.plain(); }

  bool varies() const { return varies_; }
  void start_varying();

  // The inputs that are left over if the stream sends only this many more.
  std::vector<InputSet*> left_over_after(std::uint64_t executions);

  // Returns true the first time that it is called for each input.
  bool mark_verified(const InputSet& inputs) {
    return std::exchange(last_verified_, &inputs) != &inputs && verified_.insert(&inputs).second;
  }

 private:
  InputSet& advance();

  InputPool& pool_;
  bool outputs_may_go_stale_ = false;
  bool varies_ = false;
  std::uint64_t sent_ = 0;  // Since it began to vary.
  std::size_t index_ = 0;   // Of the input that was sent last.
  const InputSet* last_verified_ = nullptr;
  std::unordered_set<const InputSet*> verified_;
};

}  // namespace nnemu
