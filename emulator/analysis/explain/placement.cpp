#include "emulator/analysis/explain/placement.h"

#include <algorithm>
#include <map>

#include "emulator/analysis/explain/cut_finder.h"
#include "emulator/report/operation_kind.h"
#include "runtime/device/connection.h"

namespace nnemu {
namespace {

std::span<const OperationIndex> operations_of(const Stage& stage) {
  if (const Step* step = std::get_if<Step>(&stage)) return step->operations;
  return {&std::get<Interpreted>(stage).operation, 1};
}

// For each operand of a model, the position of the operation that writes it.
using WriterPositions = std::map<OperandIndex, std::size_t>;

PlacedOperation& add_placed(const Operation& operation, WriterPositions& writers, PlacementReport& report) {
  PlacedOperation placed{
      .number = operation.number, .kind = std::string(kind_of(operation)), .name = operation.name};
  for (const OperandIndex input : operation.inputs) {
    if (const auto writer = writers.find(input); writer != writers.end())
      placed.reads_from.push_back(writer->second);
  }
  std::ranges::sort(placed.reads_from);
  placed.reads_from.erase(std::ranges::unique(placed.reads_from).begin(), placed.reads_from.end());
  for (const OperandIndex output : operation.outputs) writers[output] = report.operations.size();
  return report.operations.emplace_back(std::move(placed));
}

}  // namespace

std::vector<SourceOperation> source_operations(const CompilationEnded& compilation) {
  std::vector<SourceOperation> sources;
  if (!compilation.plan) {
    for (const OperationIndex index : compilation.model->operations.indices())
      sources.push_back({compilation.model.get(), index});
    return sources;
  }
  for_each_stage(compilation.plan->main, [&](const Block& block, const Stage& stage) {
    for (const OperationIndex index : operations_of(stage)) sources.push_back({block.source.get(), index});
  });
  return sources;
}

PlacementReport explain_placement(const Scenario& scenario, const CompilationEnded& compilation,
                                  const StreamSpec* stream) {
  const auto cpu = static_cast<DeviceIndex>(scenario.devices.size());
  PlacementReport report;
  std::vector<DeviceIndex> devices;
  std::map<const Block*, WriterPositions> writers;

  const auto add_step = [&](const Block& block, const Stage& stage) {
    const Step* step = std::get_if<Step>(&stage);
    const DeviceIndex device = step ? step->device->index() : cpu;
    PlacedStep placed{.device = step ? scenario.device(device).name : std::string(kInterpreterName),
                      .referenced = &block != &compilation.plan->main,
                      .cache = step ? step->cache : CacheOutcome::kOff};
    for (const OperationIndex index : operations_of(stage)) {
      placed.operations.push_back(report.operations.size());
      PlacedOperation& operation = add_placed(block.source->operations[index], writers[&block], report);
      operation.device = placed.device;
      operation.step = report.steps.size();
      devices.push_back(device);
    }
    report.steps.push_back(std::move(placed));
  };
  if (compilation.plan) {
    for_each_stage(compilation.plan->main, add_step);
  } else {
    for (const Operation& operation : compilation.model->operations)
      add_placed(operation, writers[nullptr], report);
    devices.assign(report.operations.size(), cpu);
  }
  CutFinder(scenario, compilation, stream).explain(source_operations(compilation), devices, report);
  return report;
}

}  // namespace nnemu
