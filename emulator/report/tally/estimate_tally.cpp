#include "emulator/report/tally/estimate_tally.h"

#include <algorithm>
#include <string_view>

namespace nnemu {
namespace {

// A device with a smaller share of a stream's time cannot move its latency much, and gets no caveat.
constexpr double kLeastShareForCaveat = 0.02;

// Returns true if a number that the time of a warm execution depends on has this basis.
bool has_execution_figure(const Figures& figures, Basis basis) {
  return std::ranges::any_of(figures, [&](const auto& entry) {
    const std::string_view path = entry.first;
    return entry.second.basis == basis &&
           (is_under(path, "latency") || is_under(path, "framework_latency")) &&
           path.find("latency.prepare") == std::string_view::npos &&
           path.find("latency.accuracy") == std::string_view::npos;
  });
}

// Returns the time of a step that grows with its device's error. Waits grow with it too, in proportion.
double modelled_nanoseconds(const StepRan& step) {
  const StepPhases& phases = step.phases;
  return static_cast<double>((phases.dispatch + phases.transfer_in + phases.transfer_out).count()) +
         static_cast<double>((phases.held() - phases.compile).count());
}

}  // namespace

EstimateTally::DeviceError::DeviceError(const DeviceSpec& device, const Latency& latency)
    : name(device.name), was_fitted(has_execution_figure(device.figures, Basis::kFitted)) {
  if (!latency.accuracy) {
    is_guessed = has_execution_figure(device.figures, Basis::kGuessed);
    return;
  }
  low = latency.accuracy->low;
  high = latency.accuracy->high;
  has_range = true;
  is_guessed = latency.accuracy->precisions.empty();
}

EstimateTally::EstimateTally(const Scenario& scenario, bool has_workload) {
  for (std::size_t at = 0; at < scenario.device_count(); ++at) {
    const DeviceSpec& device = scenario.device(static_cast<DeviceIndex>(at));
    errors_.emplace_back(device, device.latency);
    errors_.emplace_back(device, device.framework_latency ? *device.framework_latency : device.latency);
  }
  knows_any_error_ = std::ranges::any_of(errors_, [](const DeviceError& error) {
    return error.has_range || error.is_guessed || error.was_fitted;
  });
  if (!has_workload) return;
  for (const WorkloadClient& client : clients_of(scenario)) {
    streams_.push_back({.pipeline = client.stage ? std::optional(client.stream) : std::nullopt,
                        .time_is_stated = client.spec->stage && client.spec->stage->cpu});
  }
}

void EstimateTally::add(std::size_t stream, const CompilationEnded& compilation) {
  if (!knows_any_error_ && compilation.estimated_operator.empty()) return;
  if (stream >= streams_.size()) streams_.resize(stream + 1);
  streams_[stream].calls_framework = compilation.framework != Framework::kNnapi;
  if (compilation.estimated_operator.empty()) return;
  streams_[stream].estimated_operator = compilation.estimated_operator;
  if (const std::optional<std::size_t> pipeline = streams_[stream].pipeline)
    streams_[*pipeline].estimated_operator = compilation.estimated_operator;
}

void EstimateTally::add_step(std::size_t stream, const StepRan& step) {
  if (stream >= streams_.size()) return;
  const Stream& source = streams_[stream];
  const std::size_t error = 2 * position(step.device) + (source.calls_framework ? 1 : 0);
  const auto add_to = [&](Stream& total) {
    if (source.time_is_stated) {
      total.stated_nanoseconds += modelled_nanoseconds(step);
      return;
    }
    auto part = std::ranges::find(total.parts, error, &Part::error);
    if (part == total.parts.end()) part = total.parts.insert(part, Part{error});
    part->nanoseconds += modelled_nanoseconds(step);
    if (!step.unlike_fitted.empty() && part->unlike_fitted.empty()) part->unlike_fitted = step.unlike_fitted;
  };
  if (step.is_hang() && !source.time_is_stated) return;
  add_to(streams_[stream]);
  if (source.pipeline) add_to(streams_[*source.pipeline]);
}

void EstimateTally::finish(std::size_t stream, StreamReport& report) const {
  if (stream >= streams_.size()) return;
  const std::vector<Part>& parts = streams_[stream].parts;
  double total = streams_[stream].stated_nanoseconds;
  double low = total;
  double high = total;
  double with_range = 0;
  double without_range = 0;
  for (const Part& part : parts) {
    total += part.nanoseconds;
    low += part.nanoseconds * errors_[part.error].low;
    high += part.nanoseconds * errors_[part.error].high;
    (errors_[part.error].has_range ? with_range : without_range) += part.nanoseconds;
  }
  if (report.latency.samples == 0) return;
  if (const std::string& estimated = streams_[stream].estimated_operator; !estimated.empty())
    report.caveats.push_back({.kind = Caveat::Kind::kEstimatedWork, .detail = estimated});
  if (total <= 0) return;
  // If the error of most of the modelled time is unknown, a range for the rest would look far too narrow.
  if (with_range > without_range) {
    const auto median = static_cast<double>(report.latency.p50.count());
    report.estimate = {to_duration(median * low / total), to_duration(median * high / total)};
  }
  const auto note = [&](const Caveat& caveat) {
    if (std::ranges::count(report.caveats, caveat) == 0) report.caveats.push_back(caveat);
  };
  for (const Part& part : parts) {
    if (part.nanoseconds < total * kLeastShareForCaveat) continue;
    const DeviceError& error = errors_[part.error];
    if (error.is_guessed) {
      note({Caveat::Kind::kGuessed, error.name});
    } else if (!part.unlike_fitted.empty()) {
      note({Caveat::Kind::kUnlikeFitted, error.name, part.unlike_fitted});
    }
    if (!error.has_range && (report.estimate || error.was_fitted))
      note({Caveat::Kind::kUnknownError, error.name});
  }
}

}  // namespace nnemu
