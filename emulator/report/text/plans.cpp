#include "emulator/report/text/plans.h"

#include <algorithm>
#include <map>

#include "emulator/report/text/wording.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

constexpr std::size_t kStepsSpelledOut = 5;
constexpr std::size_t kKindsSpelledOut = 2;

std::string describe_cache(const StreamReport& stream) {
  const CompileTotals& totals = stream.compiling;
  std::string text;
  if (totals.cache_hits + totals.cache_misses > 0) {
    text = fmt::format("the cache had {} of {}", with_commas(totals.cache_hits),
                       count_of(totals.cache_hits + totals.cache_misses, "step"));
  }
  // A load from the cache that took no time means that the scenario gives no figure for it.
  if (totals.cache_hits > 0 && totals.later_mean > Duration::zero() && totals.first > totals.later_mean) {
    const Duration saved = totals.first - totals.later_mean;
    text += fmt::format(", which saved {} ({}) at each start", to_string(saved),
                        percent(share_of(saved, totals.first)));
  }
  const auto uncached = std::ranges::find_if(stream.plan, [](const StepReport& step) {
    return step.cache == CacheOutcome::kUnsupported && step.device != kCpuDeviceName;
  });
  if (uncached != stream.plan.end()) append_part(text, uncached->device + " does not support caching", "; ");
  return text;
}

std::string describe_step(const StepReport& step, Framework framework) {
  const std::string_view device = device_label(step.device, framework);
  if (step.operations.size() > kKindsSpelledOut)
    return fmt::format("{} ({})", device, count_of(step.operations.size(), unit_of(framework)));
  std::string kinds;
  for (const std::string& kind : step.kinds) append_part(kinds, kind);
  // The step has at most two operations here, so fewer kinds than operations means two of the same kind.
  return fmt::format("{} ({}{})", device, step.kinds.size() < step.operations.size() ? "2 x " : "", kinds);
}

std::string describe_many_steps(std::span<const StepReport> steps, Framework framework) {
  struct Share {
    std::size_t steps = 0;
    std::size_t operations = 0;
    std::vector<std::string_view> kinds;
  };
  std::map<std::string_view, Share> shares;
  for (const StepReport& step : steps) {
    Share& share = shares[device_label(step.device, framework)];
    ++share.steps;
    share.operations += step.operations.size();
    for (const std::string& kind : step.kinds) {
      if (std::ranges::find(share.kinds, kind) == share.kinds.end()) share.kinds.emplace_back(kind);
    }
  }
  std::string text;
  for (const auto& [device, share] : shares) {
    std::string kinds;
    for (const std::string_view kind : share.kinds) append_part(kinds, kind);
    append_part(text, fmt::format("{} on {} ({}{})", share.steps, device,
                                  count_of(share.operations, unit_of(framework)),
                                  share.kinds.size() <= kKindsSpelledOut + 1 ? ": " + kinds : ""));
  }
  return fmt::format("{} steps: {}", with_commas(steps.size()), text);
}

}  // namespace

std::string_view device_label(std::string_view device, Framework framework) {
  return framework != Framework::kNnapi && device == kCpuDeviceName ? kCpuDelegateName : device;
}

std::vector<std::string> devices_in(std::span<const StepReport> plan) {
  std::vector<std::string> devices;
  for (const StepReport& step : plan) {
    const std::string name(device_label(step.device, Framework::kTflite));
    if (name != kInterpreterName && std::ranges::count(devices, name) == 0) devices.push_back(name);
  }
  return devices;
}

std::string_view unit_of(Framework framework) {
  return framework == Framework::kNnapi ? "operation" : "node";
}

std::string_view delegate_noun(Framework framework) {
  return framework == Framework::kOnnxRuntime ? "provider" : "delegate";
}

std::string describe_plan(const StreamReport& stream) {
  if (!stream.stages.empty()) {
    std::string text;
    for (const StreamReport& stage : stream.stages) {
      if (!stage.plan.empty()) append_part(text, stage.name + ": " + describe_plan(stage), "; ");
    }
    return text;
  }
  return describe_plan(stream.plan, stream.framework);
}

std::string describe_plan(std::span<const StepReport> steps, Framework framework) {
  if (steps.size() > kStepsSpelledOut) return describe_many_steps(steps, framework);
  std::string text;
  for (const StepReport& step : steps)
    append_part(text, describe_step(step, framework), step.referenced ? ", with " : " > ");
  return text;
}

std::string describe_compiling(const StreamReport& stream) {
  const CompileTotals& totals = stream.compiling;
  std::string text;
  if (totals.first > Duration::zero() || totals.count > 1) text = "compiled in " + to_string(totals.first);
  if (totals.count == 2) text += ", and again in " + to_string(totals.later_mean);
  if (totals.count > 2)
    text += fmt::format(", and {} more times in {} on average", with_commas(totals.count - 1),
                        to_string(totals.later_mean));
  if (const std::string cache = describe_cache(stream); !cache.empty()) append_part(text, cache, "; ");
  const bool started_slowly = !text.empty() || stream.time.compile > Duration::zero();
  if (started_slowly && stream.first_result && !stream.share)
    append_part(text, "first result after " + to_string(*stream.first_result), "; ");
  return text;
}

std::vector<OperationCount> count_kinds(const PlacementReport& placement,
                                        const std::vector<std::size_t>& operations) {
  std::vector<OperationCount> counts;
  for (const std::size_t operation : operations) {
    const std::string& kind = placement.operations[operation].kind;
    const auto found = std::ranges::find(counts, kind, &OperationCount::name);
    ++(found != counts.end() ? *found : counts.emplace_back(OperationCount{kind})).count;
  }
  std::ranges::stable_sort(counts, std::greater(), &OperationCount::count);
  return counts;
}

std::string describe_kinds(std::span<const OperationCount> kinds, std::size_t max_kinds) {
  constexpr std::size_t kKindsAlwaysNamed = 3;
  // If not all kinds are named, "and 5 more" takes the last position.
  const bool names_all = kinds.size() <= std::max(max_kinds, kKindsAlwaysNamed);
  std::vector<std::string> words;
  std::uint64_t others = 0;
  for (const auto& [kind, count] : kinds) {
    if (names_all || words.empty() || words.size() + 1 < max_kinds) {
      words.push_back(count == 1 ? kind : fmt::format("{} {}", with_commas(count), kind));
    } else {
      others += count;
    }
  }
  return others > 0 ? fmt::format("{} and {} more", joined(words), with_commas(others)) : joined(words);
}

}  // namespace nnemu
