#include "emulator/report/tally/executions.h"

#include <algorithm>
#include <span>

#include "emulator/report/text/style.h"

namespace nnemu {
namespace {

void add_slot_wait(std::vector<ExecutionRecord::SlotWait>& waits, const StepRan& step) {
  auto wait = std::ranges::find(waits, step.waited_for, &ExecutionRecord::SlotWait::holder);
  if (wait == waits.end()) {
    if (waits.size() == ExecutionRecord::kMaxSlotWaits) return;
    wait = waits.insert(wait, {step.waited_for});
  }
  wait->time.add(step.phases.slot_wait);
}

void add_plan_step(std::vector<PlanStepRuns>& steps, const StepRan& step) {
  const PlanStepRuns::Key key{step.identity.plan_position, step.device, step.identity.operation_count};
  auto entry = std::ranges::lower_bound(steps, key, {}, &PlanStepRuns::key);
  if (entry == steps.end() || entry->key != key) entry = steps.insert(entry, {key});
  ++entry->runs;
  entry->time.add(step.phases);
}

void add_timeline_step(ExecutionDetails& details, StepSpan step) {
  details.last_step = step.position();
  if (++details.step_count <= ExecutionDetails::kMaxSteps) details.steps.push_back(std::move(step));
}

}  // namespace

TimeSplit StepTimes::mean(std::uint64_t count) const {
  TimeSplit split;
  for (std::size_t part = 0; part < kPartCount; ++part)
    split.*kTimeParts[part].length = parts_[part].mean(count);
  return split;
}

StepSpan::StepSpan(const StepRan& event)
    : StepRan(event),
      label(is_hang()                       ? "hang"
            : identity.operation_count == 1 ? std::string(identity.first_kind)
                                            : count_of(identity.operation_count, "operation")),
      took_slot(began) {
  identity.first_kind = {};  // The event only borrowed this text.
  for (const StepPhase& phase : std::span(kStepPhases).first(kFirstPhaseInSlot))
    took_slot = saturating_add(took_slot, phases.*phase.length);
  left_slot = saturating_add(took_slot, phases.held());
  ended = saturating_add(left_slot, phases.transfer_out);
}

template <class FaultOrIncident>
void ExecutionFold::add_fault(const FaultOrIncident& event) {
  if (ExecutionRecord* record = find(event.origin)) record->details.met_fault = true;
}

void ExecutionFold::subscribe(EventSource& events) {
  events.subscribe<&ExecutionFold::begin, &ExecutionFold::add_step>(*this);
  if (detail_ == ExecutionDetail::kTimeline) {
    events.subscribe<&ExecutionFold::add_fault<FaultFired>, &ExecutionFold::add_fault<DeviceIncident>,
                     &ExecutionFold::add_mismatch>(*this);
  } else if (detail_ == ExecutionDetail::kHistory) {
    events.subscribe<&ExecutionFold::add_call, &ExecutionFold::add_fallback, &ExecutionFold::add_mismatch>(
        *this);
  }
}

void ExecutionFold::clear_details(ExecutionRecord& record) { record.details = {}; }

ExecutionRecord& ExecutionFold::allocate(const Origin& origin) {
  if (detail_ != ExecutionDetail::kHistory && position(origin.client) < fast_clients_ &&
      primary_of(origin.client) == nullptr) {
    if (!primary_.has(origin.client)) primary_.resize(position(origin.client) + 1);
    return *(primary_[origin.client] = std::make_unique<ExecutionRecord>());
  }
  const Records::key_type key(origin.client, origin.execution);
  if (spare_.empty()) return others_[key];
  Records::node_type entry = std::move(spare_.back());
  spare_.pop_back();
  entry.key() = key;
  return others_.insert(std::move(entry)).position->second;
}

ExecutionRecord* ExecutionFold::find_other(const Origin& origin) {
  const auto entry = others_.find({origin.client, origin.execution});
  return entry == others_.end() ? nullptr : &entry->second;
}

ExecutionRecord* ExecutionFold::finish_other(const ExecutionEnded& event) {
  const auto entry = others_.find({event.origin.client, event.origin.execution});
  if (entry == others_.end()) return nullptr;
  if (detail_ != ExecutionDetail::kHistory) return &spare_.emplace_back(others_.extract(entry)).mapped();
  entry->second.details.ending = event;
  return &entry->second;
}

std::vector<ExecutionRecord*> ExecutionFold::in_flight(ClientIndex client) {
  std::vector<ExecutionRecord*> records;
  if (ExecutionRecord* primary = primary_of(client);
      primary != nullptr && primary->origin.execution != kUnused)
    records.push_back(primary);
  for (auto entry = others_.lower_bound({client, 0}); entry != others_.end() && entry->first.first == client;
       ++entry) {
    if (!entry->second.details.ending) records.push_back(&entry->second);
  }
  std::ranges::sort(records, {}, [](const ExecutionRecord* record) { return record->origin.execution; });
  return records;
}

void ExecutionFold::add_step_details(ExecutionRecord& record, const StepRan& step) const {
  if (step.is_hang()) record.hung.add(step.phases.compute);
  if (step.phases.slot_wait != Duration::zero()) add_slot_wait(record.waits, step);
  if (detail_ == ExecutionDetail::kPlanSteps) add_plan_step(record.details.plan_steps, step);
  if (detail_ == ExecutionDetail::kTimeline) add_timeline_step(record.details, StepSpan(step));
}

// The devices that computed the result are taken from the calls and not from StepRan, because a mock may
// answer without running its device.
void ExecutionFold::add_call(const CallEnded& event) {
  ExecutionRecord* record = find(event.origin);
  if (record == nullptr) return;
  record->details.calls.push_back({event.device, event.call, event.status, std::string(event.reason)});
  std::vector<DeviceIndex>& devices = record->details.result_devices;
  const bool succeeded = event.status == DriverStatus::kNone;
  if (event.call == Call::kExecute && succeeded) devices.push_back(event.device);
  // A fenced step whose launch succeeded can still fail at its fence. It then gave no result, so the latest
  // entry for its device is removed.
  if (event.call == Call::kFence && !succeeded) {
    const auto launched = std::find(devices.rbegin(), devices.rend(), event.device);
    if (launched != devices.rend()) devices.erase(std::next(launched).base());
  }
}

void ExecutionFold::add_fallback(const FellBack& event) {
  ExecutionRecord* record = find(event.origin);
  if (record == nullptr) return;
  record->details.fallback_causes.push_back(event.cause);
  if (event.whole_model) record->details.result_devices.clear();
}

void ExecutionFold::add_mismatch(const ValuesMismatched& event) {
  if (ExecutionRecord* record = find(event.origin)) record->details.mismatch = event;
}

}  // namespace nnemu
