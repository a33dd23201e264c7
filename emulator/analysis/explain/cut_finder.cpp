#include "emulator/analysis/explain/cut_finder.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "emulator/scenario/yaml_text.h"
#include "emulator/simulation/devices/timing/latency_model.h"
#include "runtime/partition/placement.h"

namespace nnemu {
namespace {

Cut::Rule cut_rule(Refusal::Rule rule) {
  switch (rule) {
    case Refusal::Rule::kNoDeviceForm:
      return Cut::Rule::kNoDeviceForm;
    case Refusal::Rule::kFeatureLevel:
      return Cut::Rule::kFeatureLevel;
    case Refusal::Rule::kExtension:
      return Cut::Rule::kExtension;
    case Refusal::Rule::kExcept:
      return Cut::Rule::kExcept;
    case Refusal::Rule::kReferenced:
      return Cut::Rule::kReferenced;
    case Refusal::Rule::kOperations:
      break;
  }
  return Cut::Rule::kOperations;
}

Cut cut_by(const Refusal& refusal, const DeviceSpec& device) {
  Cut cut{.rule = cut_rule(refusal.rule),
          .device = device.name,
          .pattern = refusal.pattern,
          .reason = refusal.reason};
  // A pattern that only names operations has no value to show.
  if (cut.rule == Cut::Rule::kExcept && cut.reason.ends_with(']'))
    cut.reason += ", " + to_yaml(device.supports.except[refusal.pattern]);
  return cut;
}

std::string_view what_is_claimed(const Model& model, const Operation& operation) {
  if (is_control_flow(operation.code)) return "it with its models";
  const OperandCode type = model.operands[operation.inputs.front()].type.code;
  return model.relaxed && type == OperandCode::kTensorFloat32 ? "relaxed float32" : element_name(type);
}

DeviceIndex busiest_driver(std::span<const DeviceIndex> devices, DeviceIndex cpu) {
  std::vector<std::size_t> counts(position(cpu) + 1);
  for (const DeviceIndex device : devices) counts[position(device)] += device == cpu ? 0 : 1;
  return static_cast<DeviceIndex>(std::ranges::max_element(counts) - counts.begin());
}

}  // namespace

CutFinder::CutFinder(const Scenario& scenario, const CompilationEnded& compilation, const StreamSpec* stream)
    : scenario_(scenario),
      compilation_(compilation),
      listed_(stream ? stream->devices : std::vector<std::string>()),
      preference_(stream ? stream->preference : Preference::kFastSingleAnswer),
      cpu_(static_cast<DeviceIndex>(scenario.devices.size())) {}

const CutFinder::Survey& CutFinder::survey(DeviceIndex device, const Model& model) {
  const auto [entry, is_new] = surveys_.try_emplace({device, &model});
  Survey& survey = entry->second;
  if (is_new) {
    const DeviceSpec& spec = scenario_.device(device);
    survey.refusals = refusals(spec, model);
    survey.times = LatencyModel(spec, scenario_.cpu).expected_times(model);
    survey.total_time = std::accumulate(survey.times.begin(), survey.times.end(), 0.0);
  }
  return survey;
}

bool CutFinder::is_listed(DeviceIndex device) const {
  return listed_.empty() || std::ranges::count(listed_, scenario_.device(device).name) > 0;
}

float CutFinder::claim(DeviceIndex device, const SourceOperation& source) const {
  return reported_cost(*source.model, source.model->operations[source.index],
                       scenario_.device(device).performance, preference_);
}

Cut CutFinder::lost_claim(DeviceIndex device, const SourceOperation& source, DeviceIndex chosen) const {
  const std::string& name = scenario_.device(device).name;
  const float lost = claim(device, source);
  const float won = claim(chosen, source);
  if (lost < won) {
    // Only a program can do this, because the devices that it names are not recorded.
    return {.rule = Cut::Rule::kNotListed, .device = name, .reason = "its driver was not asked"};
  }
  return {
      .rule = Cut::Rule::kClaim,
      .device = name,
      .reason = fmt::format("its claimed {} for {} is {:g}, and that of {} is {:g}{}",
                            preference_ == Preference::kLowPower ? "power" : "time",
                            what_is_claimed(*source.model, source.model->operations[source.index]), lost,
                            scenario_.device(chosen).name, won, lost == won ? ", which wins the tie" : "")};
}

std::optional<Cut> CutFinder::missing_answer(DeviceIndex device) const {
  const auto failed = std::ranges::find(compilation_.failed_drivers, device, &DriverFailure::device);
  if (failed == compilation_.failed_drivers.end()) return std::nullopt;
  return Cut{.rule = Cut::Rule::kNoAnswer,
             .device = scenario_.device(device).name,
             .reason = std::string(failed->cause.message())};
}

Cut CutFinder::why_not(DeviceIndex device, const SourceOperation& source, DeviceIndex chosen) {
  const DeviceSpec& spec = scenario_.device(device);
  const auto cut = [&](Cut::Rule rule, std::string reason) {
    return Cut{.rule = rule, .device = spec.name, .reason = std::move(reason)};
  };
  if (!is_listed(device)) return cut(Cut::Rule::kNotListed, "it is not among the stream's devices");
  if (const auto& refusal = survey(device, *source.model).refusals[source.index])
    return cut_by(*refusal, spec);
  if (runs_only_on_the_cpu(*source.model, source.model->operations[source.index]))
    return cut(Cut::Rule::kUnknownSize, "only the CPU runs an IF or WHILE with a tensor of unknown size");
  if (std::optional<Cut> unanswered = missing_answer(device)) return std::move(*unanswered);
  if (scenario_.partitioner == Partitioner::kFastest)
    return cut(Cut::Rule::kCost,
               fmt::format("the plan costs less with it on {}", scenario_.device(chosen).name));
  return lost_claim(device, source, chosen);
}

std::vector<Cut> CutFinder::cuts_if_uncovered(const SourceOperation& source) {
  std::vector<Cut> cuts;
  for (std::size_t at = 0; at < scenario_.device_count(); ++at) {
    const auto device = static_cast<DeviceIndex>(at);
    if (!is_listed(device)) continue;
    const std::optional<Refusal>& refusal = survey(device, *source.model).refusals[source.index];
    std::optional<Cut> cut = refusal ? cut_by(*refusal, scenario_.device(device)) : missing_answer(device);
    if (!cut) return {};
    cuts.push_back(std::move(*cut));
  }
  return cuts;
}

std::vector<Cut> CutFinder::cuts_at(const SourceOperation& source, DeviceIndex chosen, DeviceIndex busiest) {
  if (!compilation_.plan) return cuts_if_uncovered(source);
  if (compilation_.replaced_failed_plan) {
    return {{.rule = Cut::Rule::kCompileFailure,
             .reason = fmt::format("the whole model went to the CPU when compiling failed: {}",
                                   compilation_.fallback_cause.message())}};
  }
  if (scenario_.partitioning == Partitioning::kOff && listed_.empty() && chosen == cpu_)
    return {{.rule = Cut::Rule::kPartitioningOff, .reason = "runtime.partitioning is off"}};

  std::vector<Cut> cuts;
  for (std::size_t at = 0; at < scenario_.devices.size(); ++at) {
    const auto device = static_cast<DeviceIndex>(at);
    if (device == chosen) continue;
    if (chosen == cpu_ || device == busiest || claim(device, source) < claim(chosen, source) ||
        survey(device, *source.model).total_time < survey(chosen, *source.model).total_time) {
      cuts.push_back(why_not(device, source, chosen));
    }
  }
  return cuts;
}

void CutFinder::file(Cut cut, std::size_t operation, PlacementReport& report) {
  PlacedOperation& placed = report.operations[operation];
  if (!placed.reason.empty()) placed.reason += "; ";
  placed.reason += cut.device.empty() ? cut.reason : fmt::format("not on {}: {}", cut.device, cut.reason);

  // The reasons of these rules name a tensor, so they would never repeat.
  const bool varies = cut.rule == Cut::Rule::kExcept || cut.rule == Cut::Rule::kReferenced;
  const auto [entry, is_new] =
      filed_.try_emplace({cut.device, cut.rule, cut.pattern, varies ? "" : cut.reason}, report.cuts.size());
  Cut& filed = is_new ? report.cuts.emplace_back(std::move(cut)) : report.cuts[entry->second];
  filed.operations.push_back(operation);
  filed.time = saturating_add(Time(filed.time), placed.time).time_since_epoch();
}

void CutFinder::explain(std::span<const SourceOperation> sources, std::span<const DeviceIndex> devices,
                        PlacementReport& report) {
  const DeviceIndex busiest = busiest_driver(devices, cpu_);
  for (std::size_t at = 0; at < sources.size(); ++at) {
    // The time of an interpreted operation is that of its models' steps.
    if (compilation_.plan && report.operations[at].device != kInterpreterName)
      report.operations[at].time =
          to_duration(survey(devices[at], *sources[at].model).times[sources[at].index]);
    for (Cut& cut : cuts_at(sources[at], devices[at], busiest)) file(std::move(cut), at, report);
  }
  std::ranges::stable_sort(report.cuts, std::greater(),
                           [](const Cut& cut) { return std::pair(cut.time, cut.operations.size()); });
}

}  // namespace nnemu
