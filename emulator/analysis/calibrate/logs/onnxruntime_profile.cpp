#include "emulator/analysis/calibrate/logs/onnxruntime_profile.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>
#include <span>
#include <tuple>
#include <utility>

#include "emulator/analysis/calibrate/logs/delegation.h"
#include "emulator/analysis/calibrate/logs/log_line.h"
#include "emulator/base/input_error.h"

namespace nnemu::calibrate {
namespace {

using nlohmann::json;

constexpr std::string_view kKernelSuffix = "_kernel_time";
constexpr double kNanosecondsPerTick = 1e3;
constexpr double kShortestKernel = 250;
constexpr double kLatestTick = 1e15;
constexpr int kDeepestJson = 32;
// For a normal distribution, this turns the median absolute deviation into the standard deviation.
constexpr double kDeviationsPerMad = 1.4826;
constexpr std::size_t kFewestRunsForSpread = 5;

struct Interval {
  double start = 0;
  double duration = 0;
  std::size_t kernel = 0;  // Only a kernel's event has one.
  std::size_t inner_events = 0;

  double end() const { return start + duration; }
};

struct TraceEvents {
  std::vector<ProfiledKernel> kernels;
  std::map<std::pair<std::string, std::optional<std::size_t>>, std::size_t> kernel_numbers;
  std::vector<Interval> kernel_calls;
  std::vector<Interval> runs;
  std::vector<Interval> executors;  // The part of each run in which it executes kernels.
  std::optional<double> initialization;
  std::vector<double> gaps;  // The pauses between consecutive kernels of a run.
  std::optional<double> last_kernel_end;
};

// Each entry of the list is an object such as {"float": [1, 8, 28, 28]}.
std::optional<std::vector<double>> shape_in(const json& arguments, const char* list, std::size_t at) {
  const auto tensors = arguments.find(list);
  if (tensors == arguments.end() || at >= tensors->size() || tensors->at(at).empty()) return std::nullopt;
  return tensors->at(at).front().get<std::vector<double>>();
}

std::size_t kernel_number(std::string name, const json& arguments, TraceEvents& events) {
  name.resize(name.size() - kKernelSuffix.size());
  const json index = arguments.value("node_index", arguments.value("graph_index", json()));
  const std::optional<std::size_t> node_index =
      leading_count(index.is_string() ? index.get<std::string>() : index.dump());
  const auto [entry, is_new] = events.kernel_numbers.try_emplace({name, node_index}, events.kernels.size());
  if (is_new) {
    events.kernels.push_back({.name = std::move(name),
                              .operator_name = arguments.value("op_name", ""),
                              .provider = arguments.value("provider", "CPUExecutionProvider"),
                              .node_index = node_index,
                              .output_shape = shape_in(arguments, "output_type_shape", 0),
                              .weight_shape = shape_in(arguments, "input_type_shape", 1)});
  }
  return entry->second;
}

void add_event(const json& event, TraceEvents& events) {
  const auto ticks = [&](const char* key) { return std::clamp(event.value(key, 0.0), 0.0, kLatestTick); };
  Interval interval{.start = ticks("ts") * kNanosecondsPerTick,
                    .duration = ticks("dur") * kNanosecondsPerTick};
  const std::string name = event.value("name", "");
  if (name.ends_with(kKernelSuffix)) {
    interval.kernel = kernel_number(name, event.at("args"), events);
    events.kernel_calls.push_back(interval);
    const std::optional<double> before = std::exchange(events.last_kernel_end, interval.end());
    if (before && interval.start >= *before) events.gaps.push_back(interval.start - *before);
  } else if (name == "model_run") {
    events.runs.push_back(interval);
    events.last_kernel_end.reset();
  } else if (name.ends_with("Executor::Execute")) {
    events.executors.push_back(interval);
  } else if (name.starts_with("model_loading_") || name == "session_initialization") {
    events.initialization = events.initialization.value_or(0) + interval.duration;
  }
}

// A profile can have a million events, so each is discarded as soon as it has been read.
TraceEvents read_events(std::string_view text, const std::string& file) {
  const std::string remedy = "Give the file as ONNX Runtime wrote it. It is complete after end_profiling().";
  TraceEvents events;
  const auto take_event = [&](int depth, json::parse_event_t step, json& value) {
    if (depth > kDeepestJson)
      throw InputError({file}, "this JSON is nested too deeply for a profile", remedy);
    if (step != json::parse_event_t::object_end || !value.contains("dur")) return true;
    add_event(value, events);
    return false;
  };
  try {
    std::ignore = json::parse(text, take_event);
  } catch (const json::parse_error& error) {
    const auto line = 1 + std::ranges::count(text.substr(0, error.byte), '\n');
    throw InputError({file, static_cast<int>(line)}, "the JSON is cut off or damaged here", remedy);
  } catch (const json::exception&) {
    throw InputError({file}, "this JSON has an event that is not in ONNX Runtime's format", remedy);
  }
  if (events.runs.empty() || events.kernel_calls.empty()) {
    throw InputError({file}, "this JSON holds no timing of a run in ONNX Runtime",
                     "Run the session several times with enable_profiling set, then call end_profiling().");
  }
  return events;
}

double median_of(std::vector<double> values) {
  if (values.empty()) return 0;
  std::ranges::sort(values);
  return std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]);
}

// Sorts the intervals, and removes those that lie inside another. An event is written when it ends, so it
// directly follows the ones that it holds.
void keep_outermost(std::vector<Interval>& intervals) {
  const auto holds = [](const Interval& outer, const Interval& inner) {
    return inner.start >= outer.start && inner.end() > outer.start &&
           inner.end() <= outer.end() + kNanosecondsPerTick;
  };
  std::vector<Interval> outer;
  for (Interval interval : intervals) {
    for (; !outer.empty() && holds(interval, outer.back()); outer.pop_back())
      interval.inner_events += 1 + outer.back().inner_events;
    outer.push_back(interval);
  }
  std::ranges::stable_sort(outer, {}, &Interval::start);
  intervals = std::move(outer);
}

std::span<const Interval> inside(const std::vector<Interval>& sorted, const Interval& run) {
  return {std::ranges::lower_bound(sorted, run.start, {}, &Interval::start),
          std::ranges::lower_bound(sorted, run.end(), {}, &Interval::start)};
}

// The profiler takes a few microseconds for each kernel. Part of that shows as the gap between two kernels,
// and about half as much again falls inside the kernel's own time. The longest tenth of the gaps is left out,
// since it holds the interruptions, and a mean resolves fractions of the clock's microsecond.
double profiler_time_per_kernel(std::vector<double> gaps) {
  if (gaps.empty()) return 0;
  std::ranges::sort(gaps);
  gaps.resize(gaps.size() - gaps.size() / 10);
  return std::accumulate(gaps.begin(), gaps.end(), 0.0) / static_cast<double>(gaps.size()) / 2;
}

std::optional<double> spread_of(std::span<const Interval> runs) {
  if (runs.size() < kFewestRunsForSpread) return std::nullopt;
  std::vector<double> logarithms;
  for (const Interval& run : runs) logarithms.push_back(std::log(std::max(run.duration, 1.0)));
  const double middle = median_of(logarithms);
  for (double& logarithm : logarithms) logarithm = std::abs(logarithm - middle);
  return kDeviationsPerMad * median_of(std::move(logarithms));
}

}  // namespace

bool ProfiledKernel::is_delegated() const { return kind_of_delegate(provider) != DelegateKind::kCpu; }

OnnxRuntimeProfile parse_onnxruntime_profile(std::string_view text, const std::string& file) {
  TraceEvents events = read_events(text, file);
  keep_outermost(events.kernel_calls);
  keep_outermost(events.executors);
  std::ranges::stable_sort(events.runs, {}, &Interval::start);
  const auto overlap = [](const Interval& a, const Interval& b) {
    return a.end() > b.start + kNanosecondsPerTick;
  };
  if (std::ranges::adjacent_find(events.runs, overlap) != events.runs.end() ||
      std::ranges::adjacent_find(events.kernel_calls, overlap) != events.kernel_calls.end()) {
    throw InputError({file}, "this profile has runs or kernels that overlap in time",
                     "Profile one run at a time, in the sequential execution mode.");
  }

  // The first run also allocates memory and packs weights.
  const std::span<const Interval> warm = std::span(events.runs).subspan(events.runs.size() > 1 ? 1 : 0);
  std::vector<std::vector<double>> times(events.kernels.size());
  std::vector<std::size_t> inner_events(events.kernels.size());
  std::vector<double> call_overheads;
  std::vector<double> totals;
  for (const Interval& run : warm) {
    for (const Interval& call : inside(events.kernel_calls, run)) {
      times[call.kernel].push_back(call.duration);
      inner_events[call.kernel] = call.inner_events;
    }
    const std::span<const Interval> executor = inside(events.executors, run);
    if (!executor.empty()) call_overheads.push_back(std::max(0.0, run.duration - executor.front().duration));
    totals.push_back(run.duration);
  }

  const double overhead = profiler_time_per_kernel(std::move(events.gaps));
  OnnxRuntimeProfile profile{.runs = events.runs.size(), .spread = spread_of(warm)};
  for (std::size_t at = 0; at < times.size(); ++at) {
    if (times[at].empty()) continue;
    ProfiledKernel& kernel = events.kernels[at];
    // The time of an If or a Loop also includes the profiler's whole time for each kernel inside it.
    const double measured = median_of(std::move(times[at]));
    kernel.time = std::max(measured - 3 * overhead * static_cast<double>(inner_events[at]), measured / 4);
    if (kernel.is_delegated() && (profile.kernels.empty() || !profile.kernels.back().is_delegated()))
      ++profile.partitions;
    profile.kernels.push_back(std::move(kernel));
  }
  if (profile.kernels.empty()) {
    throw InputError({file}, "the warm runs of this profile have no kernels",
                     "Give the file as ONNX Runtime wrote it.");
  }
  // The clock rounds down to whole microseconds, so a time is half of one longer on average than it reads.
  const double fastest =
      std::ranges::min(profile.kernels, {}, &ProfiledKernel::time).time + kNanosecondsPerTick / 2;
  profile.latency = median_of(std::move(call_overheads));
  for (ProfiledKernel& kernel : profile.kernels) {
    kernel.time = std::max(kernel.time - std::min(overhead, fastest), kShortestKernel);
    profile.latency += kernel.time;
  }
  if (events.initialization) {
    profile.start_up =
        *events.initialization + std::max(0.0, events.runs.front().duration - median_of(std::move(totals)));
  }
  return profile;
}

}  // namespace nnemu::calibrate
