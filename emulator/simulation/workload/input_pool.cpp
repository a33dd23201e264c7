#include "emulator/simulation/workload/input_pool.h"

#include <algorithm>
#include <memory>
#include <set>
#include <string>
#include <variant>

#include "emulator/base/text.h"
#include "emulator/simulation/devices/values/content_hash.h"
#include "emulator/simulation/workload/random_inputs.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

constexpr std::size_t kMaxRandomInputs = 64;
// Large models get fewer random inputs, down to this many, so that judging them takes about a second.
constexpr std::size_t kUsualFewestRandomInputs = 16;
constexpr std::uint64_t kBytesProcessedByAPool = std::uint64_t{512} << 20;
// A model gets even fewer inputs only if their inputs and outputs would take more memory than this.
constexpr std::uint64_t kBytesHeldByAPool = std::uint64_t{512} << 20;
constexpr int kCandidatesPerInput = 4;

// Changing an execution's input copies it and every result that follows from it. A long run therefore keeps
// each input for several executions, after it has gone through them one by one for a while.
constexpr std::uint64_t kExecutionsWithNewInputs = 1024;
constexpr std::uint64_t kExecutionsPerInputLater = 16;

std::size_t random_input_count(const LoadedModel& loaded) {
  if (loaded.inputs.empty()) return 1;
  std::uint64_t processed = 1;
  std::uint64_t held = 1;
  for (const Operand& operand : loaded.model->operands) {
    processed += operand.type.bytes();
    if (operand.lifetime == Lifetime::kInput || operand.lifetime == Lifetime::kOutput)
      held += operand.type.bytes();
  }
  const auto by_time =
      std::clamp<std::size_t>(kBytesProcessedByAPool / processed, kUsualFewestRandomInputs, kMaxRandomInputs);
  return std::clamp<std::size_t>(kBytesHeldByAPool / held, 2, by_time);
}

std::size_t input_count(const StreamSpec& stream) {
  if (stream.input_samples) return stream.input_samples->names.size();
  return stream.inputs ? 1 : random_input_count(*stream.model);
}

// Returns the tensors filled with zeros, which is what a stale output holds before anything has been
// computed.
std::vector<cpu::Tensor> zeroed(std::vector<cpu::Tensor> tensors) {
  for (cpu::Tensor& tensor : tensors) std::ranges::fill(tensor.bytes, std::byte{0});
  return tensors;
}

}  // namespace

std::size_t max_inputs_per_stream(const Scenario& scenario) {
  std::size_t most = 1;
  std::set<std::pair<const void*, const void*>> seen;
  for (const WorkloadClient& client : clients_of(scenario)) {
    const StreamSpec& stream = *client.spec;
    if (stream.model && seen.emplace(stream.model.get(), stream.inputs.get()).second)
      most = std::max(most, input_count(stream));
  }
  return most;
}

InputPool::InputPool(const StreamSpec& stream, ResultCache* result_cache)
    : stream_(stream),
      result_cache_(result_cache),
      reference_model_(stream.model->model, result_cache),
      size_(input_count(stream)) {
  add_candidate();
}

std::vector<ContentHash> InputPool::key_of_candidate(std::size_t number, bool allow_negative) const {
  const LoadedModel& model = *stream_.model;
  std::string recipe = fmt::format("{} {} {}", number, allow_negative, model.inputs.size());
  for (const OperandIndex input : model.model->inputs) {
    const OperandType& type = model.model->operands[input].type;
    recipe += fmt::format(" {} {} {}", to_string(type), type.scale, type.zero_point);
  }
  std::vector<ContentHash> key{
      hash_of(std::as_bytes(std::span(recipe))),
      is_random() ? ContentHash::kUnknown : result_cache_->identity_of(stream_.inputs)};
  for (const cpu::Tensor& state : model.states) key.push_back(hash_of(state.bytes));
  return key;
}

void InputPool::add_candidate() {
  const LoadedModel& model = *stream_.model;
  const std::size_t number = candidates_.size();
  const RandomInputOptions options{number, allow_negative_ && number % 3 == 1};
  const auto make = [&] {
    std::vector<cpu::Tensor> inputs;
    if (is_random()) {
      inputs = random_inputs(model, options);
    } else {
      const auto sample =
          std::span(*stream_.inputs).subspan(number * model.inputs.size(), model.inputs.size());
      inputs.assign(sample.begin(), sample.end());
    }
    // Recurrent state inputs always have their initial values.
    inputs.insert(inputs.end(), model.states.begin(), model.states.end());
    return std::make_shared<const HashedInputs>(
        std::make_shared<const std::vector<cpu::Tensor>>(std::move(inputs)));
  };
  const std::shared_ptr<const HashedInputs> inputs =
      result_cache_ == nullptr ? make()
                               : result_cache_->find_or_compute<HashedInputs>(
                                     key_of_candidate(number, options.allow_negative), make);
  const bool is_named = !is_random() && stream_.input_samples;
  candidates_.emplace_back(reference_model_, *inputs,
                           is_named ? in_quotes(stream_.input_samples->names[number]) : "");
}

InputSet& InputPool::next_candidate() {
  if (candidates_seen_ == candidates_.size()) add_candidate();
  return candidates_[candidates_seen_++];
}

void InputPool::choose_next() {
  if (!is_random()) return chosen_.push_back(&next_candidate());

  // A model may give the same outputs for every input, so at most `size_` candidates are rejected in total.
  const auto may_reject_more = [&] { return candidates_seen_ - chosen_.size() <= size_; };
  InputSet* best = nullptr;
  for (int tries = 0; tries == 0 || (tries < kCandidatesPerInput && may_reject_more()); ++tries) {
    InputSet& candidate = next_candidate();
    if (!candidate.has_usable_reference()) {
      // Negative inputs are the most likely cause, for example under a square root or in a loop's condition.
      allow_negative_ = false;
      continue;
    }
    const bool differs = outputs_differ(chosen_.empty() ? nullptr : chosen_.back(), candidate);
    if (differs || best == nullptr) best = &candidate;
    if (differs) break;
  }
  // An input on which the reference fails would make the execution fail too, so an earlier one is sent again.
  if (best == nullptr) best = chosen_.empty() ? &first() : chosen_[chosen_.size() / 2];
  chosen_.push_back(best);
}

bool InputPool::outputs_differ(InputSet* earlier, InputSet& later) const {
  const std::vector<cpu::Tensor>* outputs = later.reference();
  if (outputs == nullptr) return false;
  const auto compare = [&] {
    const std::vector<cpu::Tensor>* other = earlier != nullptr ? earlier->reference() : nullptr;
    return other != nullptr ? compare_outputs(*other, *outputs, stream_.tolerance)
                            : compare_outputs(zeroed(*outputs), *outputs, stream_.tolerance);
  };
  const auto subject = earlier != nullptr ? earlier->hashes() : std::span<const ContentHash>();
  return !later.shared_verdict(Compared::kOtherReference, subject, stream_.tolerance, compare)->right;
}

std::size_t InputPool::next_with_other_outputs(std::size_t index) {
  successors_.resize(size_);
  std::optional<std::size_t>& successor = successors_[index];
  for (std::size_t step = 1; step < size_ && !successor; ++step) {
    const std::size_t next = (index + step) % size_;
    if (outputs_differ(&at(index), at(next))) successor = next;
  }
  if (!successor) successor = (index + 1) % size_;
  return *successor;
}

InputPool& InputPools::of(const StreamSpec& stream) {
  const auto& [relative, absolute, steps] = stream.tolerance;
  const Key key{stream.model.get(), stream.inputs.get(), relative, absolute, steps};
  return pools_.try_emplace(key, stream, result_cache_).first->second;
}

InputSequence::InputSequence(InputPool& pool, const Scenario& scenario) : pool_(pool) {
  bool faults_change_values = false;
  for (const FaultSpec& fault : scenario.faults) {
    const auto* corrupt = std::get_if<Corrupt>(&fault.effect);
    faults_change_values |= corrupt != nullptr;
    outputs_may_go_stale_ |= corrupt != nullptr && *corrupt == Corrupt::kStale;
  }
  varies_ =
      pool.size() > 1 && (!pool.is_random() || (faults_change_values && scenario.values != Values::kNever));
}

void InputSequence::start_varying() {
  if (varies_ || pool_.size() == 1) return;
  varies_ = true;
  // Until now the stream has sent first(). If that is also input 0, the sequence continues with input 1.
  if (&pool_.at(0) == &pool_.first()) sent_ = 1;
}

InputSet& InputSequence::advance() {
  const std::uint64_t number = sent_++;
  if (number == 0) return pool_.at(index_);
  if (outputs_may_go_stale_ && pool_.is_random()) {
    index_ = pool_.next_with_other_outputs(index_);
  } else if (outputs_may_go_stale_ ||
             number < std::max<std::uint64_t>(kExecutionsWithNewInputs, pool_.size()) ||
             number % kExecutionsPerInputLater == 0) {
    index_ = (index_ + 1) % pool_.size();
  }
  return pool_.at(index_);
}

std::vector<InputSet*> InputSequence::unsent_after(std::uint64_t executions) {
  // If the sequence may skip inputs, it is unknown which ones the remaining executions will send.
  const bool sends_in_order = !outputs_may_go_stale_ || !pool_.is_random();
  const std::uint64_t first = sent_ == 0 ? 0 : index_ + 1;
  std::vector<InputSet*> unsent;
  for (std::uint64_t step = sends_in_order ? executions : 0; step < pool_.size(); ++step) {
    InputSet& inputs = pool_.at((first + step) % pool_.size());
    if (&inputs != last_verified_) unsent.push_back(&inputs);
  }
  return unsent;
}

}  // namespace nnemu
