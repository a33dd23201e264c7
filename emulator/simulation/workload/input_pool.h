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

// Chooses the inputs that a stream sends.
namespace nnemu {

// Returns the largest number of different inputs that any one stream of the scenario may send.
std::size_t max_inputs_per_stream(const Scenario& scenario);

// The inputs that a stream may send: either its samples, or a limited number of random inputs. Each is
// created on first use.
class InputPool {
 public:
  // `result_cache` may be null.
  InputPool(const StreamSpec& stream, ResultCache* result_cache);
  InputPool(const InputPool&) = delete;
  InputPool& operator=(const InputPool&) = delete;
  ~InputPool() = default;

  bool is_random() const { return !stream_.inputs || stream_.inputs->empty(); }
  std::size_t size() const { return size_; }

  // Returns the first candidate input, without computing any reference. It is for streams that need only one
  // input.
  InputSet& first() { return candidates_.front(); }

  // Returns the input at `index`. As far as the model allows, random inputs are chosen so that each has
  // usable reference outputs that differ from those of the previous input.
  InputSet& at(std::size_t index) {
    while (chosen_.size() <= index) choose_next();
    return *chosen_[index];
  }

  // Returns the next index, wrapping around, whose reference outputs differ from those of `index` by more
  // than the tolerance. If there is no such input, it returns the index after `index`.
  std::size_t next_with_other_outputs(std::size_t index);

 private:
  std::vector<ContentHash> key_of_candidate(std::size_t number, bool allow_negative) const;
  void add_candidate();
  InputSet& next_candidate();
  void choose_next();
  // Returns true if the reference outputs of `later` are out of tolerance of those of `earlier`, or of all
  // zeros if `earlier` is null or has none.
  bool outputs_differ(InputSet* earlier, InputSet& later) const;

  const StreamSpec& stream_;
  ResultCache* result_cache_;
  ReferenceModel reference_model_;
  std::size_t size_;
  // Every input that has been created. A random candidate may be rejected, in which case it is not in
  // `chosen_`.
  std::deque<InputSet> candidates_;
  // The number of candidates that choose_next() has considered.
  std::size_t candidates_seen_ = 0;
  bool allow_negative_ = true;
  // The inputs that at() returns. The same candidate may appear more than once.
  std::vector<InputSet*> chosen_;
  // Caches the result of next_with_other_outputs() for each index.
  std::vector<std::optional<std::size_t>> successors_;
};

// Streams with the same model, inputs and tolerance share one pool, and therefore its cached references and
// verdicts.
class InputPools {
 public:
  explicit InputPools(ResultCache* result_cache) : result_cache_(result_cache) {}

  InputPool& of(const StreamSpec& stream);

 private:
  // The model, the stream's inputs, and the relative, absolute and step tolerances.
  using Key = std::tuple<const void*, const void*, double, double, double>;

  ResultCache* result_cache_;
  std::map<Key, InputPool> pools_;
};

// One stream's position in its pool. Samples are sent in turn. Random inputs are sent in turn only once
// something can change values. Until then one input is repeated, because checking the same result again costs
// nothing.
class InputSequence {
 public:
  InputSequence(InputPool& pool, const Scenario& scenario);

  InputSet& next() { return varies_ ? advance() : pool_.first(); }

  void start_varying();

  // Returns the inputs that the next `executions` executions are not certain to send, apart from the one that
  // was verified last.
  std::vector<InputSet*> unsent_after(std::uint64_t executions);

  // Returns true the first time that it is called for each input.
  bool mark_verified(const InputSet& inputs) {
    return std::exchange(last_verified_, &inputs) != &inputs && verified_.insert(&inputs).second;
  }

 private:
  InputSet& advance();

  InputPool& pool_;
  // True if a fault may leave an earlier result in an output. That is detected only if consecutive executions
  // have different outputs.
  bool outputs_may_go_stale_ = false;
  bool varies_ = false;
  std::uint64_t sent_ = 0;  // Counts the inputs sent since the sequence began to vary.
  std::size_t index_ = 0;   // The index of the input that was sent last.
  const InputSet* last_verified_ = nullptr;
  std::unordered_set<const InputSet*> verified_;
};

}  // namespace nnemu
