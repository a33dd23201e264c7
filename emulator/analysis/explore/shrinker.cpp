#include "emulator/analysis/explore/shrinker.h"

#include <algorithm>
#include <map>

#include "emulator/analysis/explore/round_durations.h"
#include "emulator/base/output_file.h"
#include "emulator/simulation/devices/values/content_hash.h"
#include "runtime/core/format.h"

namespace nnemu::explore {
namespace {

constexpr std::uint64_t kMaxTrials = 5'000;
constexpr std::uint64_t kMaxSimultaneousCalls = 4;
constexpr std::size_t kLongestPlainList = 3;
constexpr std::size_t kMostItemsOneByOne = 24;
constexpr std::size_t kFewestRanges = 8;
// More streams than this are first shortened all at once.
constexpr std::size_t kFewStreams = 4;

// Returns the length of the ranges in which a list's items are changed together. A trial's time grows with
// the list, so a trial for each item of a long list would make the time quadratic.
std::size_t shortest_range(std::size_t items) {
  const std::size_t ranges =
      std::max(kFewestRanges, kMostItemsOneByOne * kMostItemsOneByOne / std::max<std::size_t>(items, 1));
  return (items + ranges - 1) / ranges;
}

// Delta debugging: tries to remove ever smaller ranges of the items, starting from the end. Below
// shortest_range(), it tries only the two ends of the list, which is enough if the items are alike.
template <class T>
void remove_unneeded(std::vector<T> kept, const std::function<bool(const std::vector<T>&)>& still_fails) {
  for (std::size_t length = kept.size(); length > 0; length = length == 1 ? 0 : (length + 1) / 2) {
    const bool tries_all = length >= shortest_range(kept.size());
    for (std::size_t end = kept.size(); end > 0;) {
      const std::size_t begin = end - std::min(end, length);
      std::vector<T> fewer = kept;
      fewer.erase(fewer.begin() + begin, fewer.begin() + end);
      if (still_fails(fewer)) kept = std::move(fewer);
      end = tries_all ? begin : std::min(begin, length);
    }
  }
}

// Searches for the smallest number from `least` up that still fails, given that `known` does. It tries small
// numbers first, because they are the most likely and the cheapest to run.
void find_smallest(std::uint64_t least, std::uint64_t known,
                   const std::function<bool(std::uint64_t)>& still_fails) {
  for (std::uint64_t reach = 0; least < known; reach = 2 * reach + 1) {
    const std::uint64_t guess = least + std::min(reach, (known - least) / 2);
    if (still_fails(guess)) {
      known = guess;
    } else {
      least = guess + 1;
    }
  }
}

ContentHash key_of(const Variant& variant) {
  std::string key = fmt::format("{} {}", variant.seed, name_of(variant.ties));
  for (const FaultSpec& fault : variant.faults) key += to_yaml(fault);
  for (const std::uint64_t count : variant.workload.counts) key += fmt::format(" {}", count);
  for (const std::string& model : variant.workload.dropped_models) key += '\n' + model;
  return hash_of(std::as_bytes(std::span(key)));
}

// Returns true if the trigger is only a list of call numbers.
bool is_pinned(const Trigger& trigger) {
  return !trigger.nth.empty() && !trigger.every && !trigger.probability && !trigger.from && !trigger.until &&
         !trigger.times && !trigger.matching;
}

// Shifts the faults on each kind of call by the same amount, so that the earliest of them fires on the first
// call.
Variant shift_to_first_call(Variant variant) {
  std::map<std::pair<std::string, Call>, std::uint64_t> first;
  for (const FaultSpec& fault : variant.faults) {
    for (const std::uint64_t nth : fault.trigger.nth) {
      std::uint64_t& least = first.try_emplace({fault.device, fault.call}, nth).first->second;
      least = std::min(least, nth);
    }
  }
  for (FaultSpec& fault : variant.faults) {
    for (std::uint64_t& nth : fault.trigger.nth) nth -= first[{fault.device, fault.call}] - 1;
  }
  return variant;
}

// A stream cannot have more executions than the one that it follows.
void trim_later_stages(const std::vector<StreamSpec>& streams, std::vector<std::uint64_t>& counts) {
  for (bool trimmed = true; std::exchange(trimmed, false);) {
    for (std::size_t at = 0; at < streams.size(); ++at) {
      if (!streams[at].after || counts[at] <= counts[*streams[at].after]) continue;
      counts[at] = counts[*streams[at].after];
      trimmed = true;
    }
  }
}

std::vector<std::size_t> remaining_streams(const WorkloadSize& workload) {
  std::vector<std::size_t> streams;
  for (std::size_t at = 0; at < workload.counts.size(); ++at) {
    if (workload.counts[at] > 0) streams.push_back(at);
  }
  return streams;
}

std::uint64_t round_duration_index(Duration duration) {
  return std::ranges::lower_bound(kRoundDurations, duration) - kRoundDurations.begin();
}

}  // namespace

Shrinker::Shrinker(const TrialRunner& runner, const Settings& settings, Failure failure,
                   const ShouldStop& stop)
    : runner_(runner),
      settings_(settings),
      stop_(stop),
      best_(std::move(failure)),
      keeps_own_faults_(runner.fault_free_trial().find(best_.symptom) != nullptr &&
                        runner.first_trial().find(best_.symptom) == nullptr),
      tried_{key_of(best_.variant)} {}

// Returns true if the symptom is due to the smaller workload alone: a version of the scenario that did not
// show it at full length shows it at this size. That happens, for example, when one cold start dominates the
// mean.
bool Shrinker::fails_because_shorter(const WorkloadSize& workload) {
  if (workload.counts == best_.variant.workload.counts || best_.symptom.kind != Symptom::Kind::kExpectation)
    return false;
  Variant control = runner_.as_written();
  control.workload = workload;
  if (runner_.fault_free_trial().find(best_.symptom) == nullptr) {
    control.faults.clear();
  } else if (runner_.first_trial().find(best_.symptom) != nullptr) {
    return false;
  }
  ++trials_;
  return runner_.run(control, stop_).find(best_.symptom) != nullptr;
}

bool Shrinker::accept(Variant candidate) {
  if (trials_ >= kMaxTrials || !tried_.insert(key_of(candidate)).second) return false;
  ++trials_;
  Trial trial;
  try {
    trial = runner_.run(candidate, stop_);
  } catch (const WriteError&) {
    throw;
  } catch (const InputError&) {
    if (candidate.workload == best_.variant.workload) throw;
    return false;  // The remaining scenario refers to something that was removed.
  }
  const Symptom* symptom = trial.find(best_.symptom);
  if (symptom == nullptr || fails_because_shorter(candidate.workload)) return false;
  best_.symptom = *symptom;
  best_.variant = std::move(candidate);
  best_.trial = std::move(trial);
  ++accepted_;
  return true;
}

bool Shrinker::accept_fault(std::size_t at, const std::function<void(FaultSpec&)>& change) {
  Variant candidate = best_.variant;
  change(candidate.faults[at]);
  return accept(std::move(candidate));
}

// A smaller workload makes fewer calls, so the faults may have to be moved earlier.
bool Shrinker::accept_workload(WorkloadSize workload) {
  trim_later_stages(runner_.scenario().workload, workload.counts);
  Variant candidate = best_.variant;
  candidate.workload = std::move(workload);
  return accept(candidate) || (!keeps_own_faults_ && accept(shift_to_first_call(candidate)));
}

void Shrinker::drop_faults() {
  Variant fired = best_.variant;
  std::size_t at = 0;
  fired.faults.clear();
  for (const VariantFault& each : best_.variant.faults) {
    if (best_.trial.calls.has_fired(at++) || !may_change(each)) fired.faults.push_back(each);
  }
  accept(std::move(fired));

  std::vector<VariantFault> fixed;
  std::vector<VariantFault> loose;
  for (const VariantFault& each : best_.variant.faults) (may_change(each) ? loose : fixed).push_back(each);
  remove_unneeded<VariantFault>(std::move(loose), [&](const std::vector<VariantFault>& kept) {
    Variant candidate = best_.variant;
    candidate.faults = fixed;
    candidate.faults.insert(candidate.faults.end(), kept.begin(), kept.end());
    return accept(std::move(candidate));
  });
}

void Shrinker::make_plain_failures() {
  if (!settings_.generation || std::ranges::count(settings_.generation->effects, kind_of(Fail())) == 0)
    return;
  for (std::size_t at = 0; at < best_.variant.faults.size(); ++at) {
    if (fault(at).generated && traits_of(kind_of(fault(at).effect)).may_act_as_failure)
      accept_fault(at, [](FaultSpec& spec) { spec.effect = Fail(); });
  }
}

void Shrinker::simplify_effect(std::size_t at) {
  const auto becomes = [&](const Effect& effect) {
    return accept_fault(at, [&](FaultSpec& spec) { spec.effect = effect; });
  };
  const Effect effect = fault(at).effect;
  if (std::holds_alternative<Fail>(effect)) becomes(Fail());
  if (const auto* crash = std::get_if<Crash>(&effect); crash != nullptr && !becomes(Crash()))
    becomes(Crash{crash->restart});
  if (const auto* delay = std::get_if<Delay>(&effect)) {
    find_smallest(0, round_duration_index(delay->duration.mean()),
                  [&](std::uint64_t index) { return becomes(Delay{Distribution(kRoundDurations[index])}); });
  }
}

// Replaces the trigger with the numbers of the calls that the fault fired on, so that it no longer depends on
// chance or timing.
void Shrinker::pin_trigger(std::size_t at) {
  const auto becomes = [&](const Trigger& trigger) {
    return accept_fault(at, [&](FaultSpec& spec) { spec.trigger = trigger; });
  };
  if (becomes({.nth = {1}})) return;
  std::vector<std::uint64_t> met = best_.trial.calls.calls_affected_by(at);
  // The numbers may be too low for calls that began at the same time, so slightly higher ones are tried too.
  for (std::uint64_t shift = 0; shift < kMaxSimultaneousCalls && !met.empty(); ++shift) {
    if (becomes({.nth = met})) return;
    for (std::uint64_t& nth : met) ++nth;
  }
  // As a last resort, an empty trigger fires on every call.
  becomes({});
}

void Shrinker::move_trigger_earlier(std::size_t at) {
  const auto becomes = [&](const std::vector<std::uint64_t>& nth) {
    return !nth.empty() && accept_fault(at, [&](FaultSpec& spec) { spec.trigger.nth = nth; });
  };
  remove_unneeded<std::uint64_t>(fault(at).trigger.nth, becomes);
  for (std::size_t from = 0; from < fault(at).trigger.nth.size(); ++from) {
    std::vector<std::uint64_t> calls = fault(at).trigger.nth;
    std::ranges::sort(calls);
    find_smallest(from == 0 ? 1 : calls[from - 1] + 1, calls[from], [&](std::uint64_t nth) {
      std::vector<std::uint64_t> sooner = calls;
      for (std::size_t each = from; each < sooner.size(); ++each) sooner[each] -= calls[from] - nth;
      return becomes(sooner);
    });
  }
}

// A trigger that fires on every call is easier to read than a long list of call numbers.
void Shrinker::unpin_long_triggers() {
  for (std::size_t at = 0; at < best_.variant.faults.size(); ++at) {
    if (may_change(fault(at)) && fault(at).trigger.nth.size() > kLongestPlainList)
      accept_fault(at, [](FaultSpec& spec) { spec.trigger = {}; });
  }
}

void Shrinker::restore_seed_and_ties() {
  Variant candidate = best_.variant;
  candidate.ties = runner_.as_written().ties;
  accept(candidate);
  candidate = best_.variant;
  candidate.seed = runner_.as_written().seed;
  accept(candidate);
}

void Shrinker::drop_streams() {
  const WorkloadSize whole = best_.variant.workload;
  remove_unneeded<std::size_t>(remaining_streams(whole), [&](const std::vector<std::size_t>& kept) {
    WorkloadSize workload{std::vector<std::uint64_t>(whole.counts.size()), whole.dropped_models};
    for (const std::size_t at : kept) workload.counts[at] = whole.counts[at];
    return !kept.empty() && accept_workload(std::move(workload));
  });
}

// Searches for the lowest limit on the counts of these streams.
void Shrinker::shorten_together(std::span<const std::size_t> streams) {
  const WorkloadSize before = best_.variant.workload;
  std::vector<std::uint64_t> known = before.counts_given(runner_.first_trial().executions);
  std::uint64_t longest = 0;
  for (const std::size_t at : streams) {
    // The search stays below this number, so for a `duration` it is one more than the stream had.
    if (before.counts[at] == kUnknownCount) ++known[at];
    longest = std::max(longest, known[at]);
  }
  find_smallest(1, longest, [&](std::uint64_t limit) {
    WorkloadSize workload = best_.variant.workload;
    for (const std::size_t at : streams) {
      if (limit < known[at]) workload.counts[at] = limit;
    }
    return accept_workload(std::move(workload));
  });
}

void Shrinker::shorten_streams() {
  const std::vector<std::size_t> streams = remaining_streams(best_.variant.workload);
  if (streams.size() > kFewStreams) shorten_together(streams);
  const std::size_t length = shortest_range(streams.size());
  for (std::size_t begin = 0; begin < streams.size(); begin += length)
    shorten_together(std::span(streams).subspan(begin, std::min(length, streams.size() - begin)));
}

void Shrinker::drop_models() {
  const Scenario& scenario = runner_.scenario();
  std::set<std::string> spare;
  for (const auto& [name, model] : scenario.models) spare.insert(name);
  for (const WorkloadClient& client : clients_of(scenario)) {
    if (best_.variant.workload.counts[client.stream] > 0) spare.erase(client.spec->model_name);
  }
  std::vector<std::string> left;
  std::ranges::set_difference(spare, best_.variant.workload.dropped_models, std::back_inserter(left));
  remove_unneeded<std::string>(std::move(left), [&](const std::vector<std::string>& kept) {
    Variant candidate = best_.variant;
    candidate.workload.dropped_models = spare;
    for (const std::string& name : kept) candidate.workload.dropped_models.erase(name);
    return accept(std::move(candidate));
  });
}

void Shrinker::isolate() {
  drop_faults();
  make_plain_failures();
}

void Shrinker::minimise() {
  const bool runs_workload = !runner_.has_program();
  std::uint64_t before = 0;
  do {
    before = accepted_;
    isolate();
    restore_seed_and_ties();
    if (runs_workload) drop_streams();
    for (std::size_t at = 0; at < best_.variant.faults.size(); ++at) {
      if (!may_change(fault(at))) continue;
      if (!is_pinned(fault(at).trigger)) pin_trigger(at);
      if (is_pinned(fault(at).trigger)) move_trigger_earlier(at);
      if (fault(at).generated) simplify_effect(at);
    }
    if (!keeps_own_faults_) accept(shift_to_first_call(best_.variant));
    if (!runs_workload) continue;
    shorten_streams();
    drop_models();
  } while (accepted_ != before);
  tried_.clear();
  unpin_long_triggers();
}

}  // namespace nnemu::explore
