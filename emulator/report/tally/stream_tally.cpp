#include "emulator/report/tally/stream_tally.h"

#include <algorithm>
#include <utility>

namespace nnemu {
namespace {

constexpr std::size_t kCausesKept = 32;
constexpr std::size_t kBlockersKept = 64;
constexpr std::size_t kMismatchesKept = 16;
constexpr std::string_view kOtherReasons = "other reasons";

// Counts the cause under its own message. Once the list is full, a new message is counted under "other
// reasons" instead, which the second pass of the loop does.
void count_cause(std::vector<Cause>& causes, Cause::Scope scope, const Status& status,
                 std::uint64_t execution, Time time) {
  for (const std::string_view reason : {status.message(), kOtherReasons}) {
    for (Cause& cause : causes) {
      if (cause.scope != scope || cause.status != status.code() || cause.reason != reason) continue;
      ++cause.count;
      return;
    }
    if (causes.size() < kCausesKept || reason == kOtherReasons) {
      return causes.push_back({scope, status.code(), std::string(reason), 1, execution, time});
    }
  }
}

}  // namespace

void StreamTally::add(const CompilationEnded& compilation, const Deaths& deaths) {
  const std::vector<StepReport>& steps = compilation.steps;
  notice_deaths(deaths);
  report_.plan = steps;
  report_.framework = compilation.framework;
  report_.partitions = compilation.partitions;
  report_.cpu_nodes = compilation.cpu_nodes;
  report_.delegate_failure = compilation.delegate_failure;
  CompileTotals& totals = report_.compiling;
  const Duration took = compilation.ended - compilation.began;
  if (totals.count++ == 0) {
    totals.first = took;
  } else {
    later_compiles_.add(took);
  }
  totals.cache_hits += std::ranges::count(steps, CacheOutcome::kHit, &StepReport::cache);
  totals.cache_misses += std::ranges::count(steps, CacheOutcome::kMiss, &StepReport::cache);
  constexpr Cause::Scope kScope = Cause::Scope::kCompilation;
  if (!compilation.fallback_cause.ok())
    count_cause(report_.fallback_causes, kScope, compilation.fallback_cause, 0, compilation.ended);
  if (!compilation.status.ok())
    count_cause(report_.failure_causes, kScope, compilation.status, 0, compilation.ended);
}

void StreamTally::note_device(const DeviceTally& device, const StepRan& step) {
  if (std::ranges::find(devices_, &device, &DeviceUse::device) != devices_.end()) return;
  const double before = device.held().nanoseconds() - static_cast<double>(step.phases.held().count());
  devices_.push_back({&device, before, device.held()});
}

void StreamTally::note_throttling(const StepRan& step) { throttled_at_ = StepSpan(step).took_slot; }

void StreamTally::add(const ExecutionDropped& execution) {
  ++report_.executions;
  ++report_.dropped;
  rate_.add_dropped(execution.arrived, execution.dropped);
}

void StreamTally::add_times(const ExecutionRecord& record) {
  time_.add(record.time);
  hung_.add(record.hung);
  for (const auto& [client, wait] : record.waits) {
    const auto blocker = std::ranges::lower_bound(blockers_, client);
    const auto at = blocker - blockers_.begin();
    if (blocker == blockers_.end() || *blocker != client) {
      if (blockers_.size() == kBlockersKept) continue;
      blockers_.insert(blocker, client);
      waits_.emplace(waits_.begin() + at);
    }
    waits_[at].add(wait);
  }
}

void StreamTally::add(const FellBack& fallback) {
  count_cause(report_.fallback_causes, fallback.whole_model ? Cause::Scope::kExecution : Cause::Scope::kStep,
              fallback.cause, fallback.origin.execution, fallback.time);
}

void StreamTally::add(const ExecutionEnded& execution, const ExecutionRecord* record, const Deaths& deaths) {
  notice_deaths(deaths);
  ++report_.executions;
  report_.fallbacks += execution.fell_back ? 1 : 0;
  const bool late = is_late(execution, report_.deadline);
  report_.late += late ? 1 : 0;
  report_.retries += execution.retries;
  std::optional<Duration> latency;
  if (execution.outcome == Outcome::kFailed) {
    ++report_.failed;
    count_cause(report_.failure_causes, Cause::Scope::kExecution, execution.status,
                execution.origin.execution, execution.ended);
  } else {
    add_success(execution);
    latency = std::max(execution.ended - execution.arrived, Duration::zero());
    latencies_.add(*latency);
    if (record != nullptr) add_times(*record);
  }
  rate_.add(execution.arrived, execution.ended, latency.has_value());
  for (DeviceUse& use : devices_) use.held_at_end = use.device->held();
  timeline_.add(execution.ended, latency, execution.outcome != Outcome::kOk || late || execution.fell_back);
}

void StreamTally::add_success(const ExecutionEnded& execution) {
  const bool good = execution.outcome == Outcome::kOk;
  ++(good ? report_.ok : report_.wrong);
  report_.verified += execution.verified ? 1 : 0;
  report_.no_reference += execution.no_reference ? 1 : 0;
  report_.inputs_tried += execution.new_inputs;
  report_.largest_error = std::max(report_.largest_error, execution.error);
  if (!report_.first_result) report_.first_result = execution.ended - start_;
  if (!good || !recovering_since_) return;
  ++report_.recovery.count;
  report_.recovery.longest =
      std::max(report_.recovery.longest, execution.ended - *std::exchange(recovering_since_, {}));
}

void StreamTally::add(MismatchReport mismatch) {
  if (report_.mismatches.size() < kMismatchesKept) report_.mismatches.push_back(std::move(mismatch));
}

void StreamTally::revise_to_wrong(double error) {
  if (report_.ok == 0) return;
  --report_.ok;
  ++report_.wrong;
  report_.largest_error = std::max(report_.largest_error, error);
}

void StreamTally::driver_died(Time time) {
  recovering_since_ = std::min(time, recovering_since_.value_or(time));
}

// Starts a recovery if a device of the current plan has died since the last call.
void StreamTally::notice_deaths(const Deaths& deaths) {
  if (deaths_noticed_ == deaths.count) return;
  for (const StepReport& step : report_.plan) {
    const auto found = deaths.latest.find(step.device);
    if (found != deaths.latest.end() && found->second.number > deaths_noticed_)
      driver_died(found->second.time);
  }
  deaths_noticed_ = deaths.count;
}

std::optional<Bottleneck> StreamTally::busiest_device(Duration span) const {
  std::optional<Bottleneck> busiest;
  if (span <= Duration::zero()) return busiest;
  for (const DeviceUse& use : devices_) {
    const double held = use.held_at_end.nanoseconds() - use.nanoseconds_before;
    // Another stream's step may have begun before the span did, and it is counted whole.
    const double load = std::min(1.0, held / static_cast<double>(span.count()) / use.device->slots());
    if (!busiest || load > busiest->device_load)
      busiest = {.device = use.device->name(), .device_load = load};
  }
  return busiest;
}

StreamReport StreamTally::report(std::span<const StreamTally> streams, std::uint64_t stuck) const {
  StreamReport report = report_;
  report.stuck = stuck;
  report.executions += stuck;
  if (report.deadline) report.late += stuck;
  report.period = timeline_.period();
  report.recovery.pending = recovering_since_.has_value();
  if (compilations() > 1) report.compiling.later_mean = later_compiles_.mean(compilations() - 1);
  // The simulated times leave out the operator whose cost is unknown, so they are not reported.
  if (report.unknown_cost) {
    report.first_result.reset();
    return report;
  }

  report.latency = latencies_.report();
  report.timeline = timeline_.report();
  if (power_is_known_) report.energy_joules = joules_;
  if (power_is_known_ && report.latency.samples > 0)
    report.energy_per_frame_joules = joules_ / static_cast<double>(report.latency.samples);
  rate_.write_to(report);
  const Duration span = rate_.span(report.executions - stuck);
  report.bottleneck = busiest_device(span);
  if (std::ranges::any_of(devices_, [](const DeviceUse& use) { return use.device->can_throttle(); })) {
    report.throttling =
        ThrottleReport{.observed = std::max(rate_.end(report.executions - stuck), start_) - start_};
    if (throttled_at_) report.throttling->after = *throttled_at_ - start_;
  }
  const auto mean = [&](const DurationSum& sum) { return sum.mean(report.latency.samples); };
  report.time = time_.mean(report.latency.samples);
  report.hung = mean(hung_);
  for (std::size_t at = 0; at < blockers_.size(); ++at) {
    if (position(blockers_[at]) < streams.size())
      report.waited_for.push_back({streams[position(blockers_[at])].name(), mean(waits_[at])});
  }
  std::ranges::stable_sort(report.waited_for, std::greater(), &WaitReport::mean);
  return report;
}

}  // namespace nnemu
