#include "emulator/analysis/calibrate/footprint.h"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "emulator/models/convert_precision.h"
#include "emulator/simulation/devices/source_nodes.h"
#include "emulator/simulation/devices/timing/kernels.h"
#include "emulator/simulation/devices/timing/latency_model.h"

namespace nnemu::calibrate {
namespace {

// The typical log errors of a good prediction, for a whole model and for one kernel.
constexpr double kModelNoise = 0.1;
constexpr double kKernelNoise = 0.3;
constexpr double kMostCallShare = 0.3;

double total_time(const std::vector<OperationTime>& times) {
  double total = 0;
  for (const OperationTime& time : times) total += time.expected();
  return total;
}

void add_amount(Amounts& amounts, std::size_t cost, double amount) {
  if (amount <= 0) return;
  const auto found = std::ranges::find(amounts, cost, &Amounts::value_type::first);
  if (found == amounts.end()) {
    amounts.emplace_back(cost, amount);
  } else {
    found->second += amount;
  }
}

using Kernels = std::map<std::size_t, Observation::Kernel>;  // The key is the position of the first node.

// Merges equal kernels, of which deep networks have many.
void add_kernels(const std::vector<const Observation::Kernel*>& kernels, Observation& observation) {
  std::map<Observation::Kernel, double> counts;
  for (const Observation::Kernel* kernel : kernels) ++counts[*kernel];
  for (const auto& [kernel, count] : counts) {
    Observation::Kernel& sum = observation.kernels.emplace_back(kernel);
    for (Amounts* amounts : {&sum.compute, &sum.memory}) {
      for (auto& [cost, amount] : *amounts) amount *= count;
    }
  }
  add_amount(observation.serial, cost_of(Term::kPerOperation), static_cast<double>(kernels.size()));
}

// Returns the time that a profile leaves outside its kernels, which is the overhead of the call.
std::optional<Observation> observe_call(const Measurement& row, const Observation& whole) {
  double time = whole.time;
  for (const KernelTime& kernel : row.kernels) time -= kernel.time;
  // A latency from the table may be that of another run, and then the difference means nothing.
  if (time <= 0 || time > kMostCallShare * whole.time || row.delegation) return std::nullopt;
  Observation call{.device = whole.device,
                   .serial = whole.serial,
                   .time = time,
                   .noise = kKernelNoise,
                   .weight = std::sqrt(time / whole.time)};
  std::erase_if(call.serial, [](const auto& amount) { return amount.first == cost_of(Term::kPerOperation); });
  return call;
}

// The runtime and the latency model may fuse differently, so each observation is a smallest group of nodes
// that is made of whole kernels for both.
std::vector<Observation> observe_kernels(const Measurement& row, std::span<const source::NodeIndex> nodes,
                                         std::span<const NodeUsage> usages, const Kernels& kernels,
                                         const Observation& whole) {
  boost::disjoint_sets_with_storage<> sets(nodes.size());
  std::map<std::size_t, double> kernel_times;
  for (const KernelTime& measured : row.kernels) {
    std::optional<std::size_t> first;
    for (const source::NodeIndex node : measured.nodes) {
      const auto found = std::ranges::lower_bound(nodes, node);
      if (found == nodes.end() || *found != node) continue;
      const std::optional<std::size_t> kernel =
          usages[static_cast<std::size_t>(found - nodes.begin())].kernel;
      if (!kernel || !kernels.contains(*kernel)) continue;
      if (!first) first = kernel;
      sets.union_set(*first, *kernel);
    }
    if (first) kernel_times[*first] += measured.time;
  }
  struct Group {
    std::vector<const Observation::Kernel*> kernels;
    double time = 0;
  };
  std::map<std::size_t, Group> groups;
  double covered = 0;
  for (const auto& [first, kernel] : kernels) {
    Group& group = groups[sets.find_set(first)];
    group.kernels.push_back(&kernel);
    group.time += kernel_times[first];
    covered += kernel_times[first];
  }
  std::vector<Observation> observations;
  // A delegate that reports one time for all its nodes adds nothing to the total.
  if (std::ranges::count_if(groups, [](const auto& entry) { return entry.second.time > 0; }) < 2)
    return observations;
  double device_time = whole.time - whole.known_time;
  if (const std::optional<Observation> call = observe_call(row, whole)) {
    device_time -= call->time;
    observations.push_back(*call);
  }
  // The time in kernels that the runtime added is shared in proportion.
  for (const auto& [first, group] : groups) {
    if (group.time <= 0 || device_time <= 0) continue;
    // The kernels of one model are not independent, and the long ones matter most.
    Observation part{.device = whole.device,
                     .overlap = whole.overlap,
                     .time = group.time * device_time / covered,
                     .noise = kKernelNoise,
                     .weight = std::sqrt(group.time / covered)};
    add_kernels(group.kernels, part);
    observations.push_back(std::move(part));
  }
  return observations;
}

}  // namespace

Footprint::Footprint(const Measurement& row, source::SharedGraph graph, const DeviceSpec& cpu)
    : row_(row), graph_(std::move(graph)), cpu_(cpu), precision_(source::main_precision(*graph_)) {
  const source::Subgraph& main = graph_->main();
  std::vector<source::NodeIndex> on_cpu;
  if (row.delegation && row.has_known_placement()) {
    on_cpu = row.delegation->cpu_nodes;
    std::ranges::sort(on_cpu);
    calls_ = static_cast<double>(row.delegation->partitions);
  }
  const auto is_on_cpu = [&](source::NodeIndex node) { return std::ranges::binary_search(on_cpu, node); };
  std::set<source::TensorIndex> arguments;
  std::set<source::TensorIndex> weights;
  for (const source::NodeIndex index : main.nodes.indices()) {
    if (is_on_cpu(index)) continue;
    const source::Node& node = main.nodes[index];
    nodes_.push_back(index);
    for (const source::TensorIndex output : node.outputs) {
      if (output == source::kOmitted || main.tensors[output].is_constant()) continue;
      if (main.uses[output].is_output || std::ranges::any_of(main.uses[output].readers, is_on_cpu))
        arguments.insert(output);
    }
    for (const source::TensorIndex input : node.arguments) {
      if (input == source::kOmitted) continue;
      const std::optional<source::NodeIndex>& writer = main.uses[input].writer;
      if (!main.tensors[input].is_constant()) {
        if (!writer || is_on_cpu(*writer)) arguments.insert(input);
      } else if (!is_computed_once(main, node)) {
        weights.insert(input);
      }
    }
    is_estimate_ |= node.runs() && (!node.work.is_known() || node.work.is_estimate);
  }
  for (const source::TensorIndex tensor : arguments) argument_bytes_ += main.tensors[tensor].bytes();
  for (const source::TensorIndex tensor : weights) weight_bytes_ += main.tensors[tensor].bytes();

  if (on_cpu.empty()) return;
  for (const KernelTime& kernel : row.kernels) cpu_time_ += kernel.delegated ? 0 : kernel.time;
  if (cpu_time_ == 0)
    cpu_time_ = total_time(LatencyModel(cpu, cpu, Route::kFramework).nodes(*graph_, on_cpu, graph_->relaxed));
}

// A model that runs alone keeps as much of its weights on the chip as fits.
double Footprint::reloaded_bytes(const DeviceSpec& device) const {
  if (!device.weight_memory) return 0;
  return std::max(0.0, weight_bytes_ - static_cast<double>(position(device.weight_memory->size)));
}

double Footprint::predict(const DeviceSpec& device) const {
  const LatencyModel model(device, cpu_, Route::kFramework);
  return cpu_time_ + calls_ * static_cast<double>(model.dispatch(false).mean().count()) +
         time_to_move(argument_bytes_, model.terms().transfer) +
         (device.weight_memory ? time_to_move(reloaded_bytes(device), device.weight_memory->reload) : 0) +
         total_time(model.nodes(*graph_, nodes_, graph_->relaxed));
}

std::vector<Observation> Footprint::observe(const DeviceSpec& form, std::size_t device) const {
  Observation whole{.device = device,
                    .overlap = form.latency.overlap,
                    .known_time = cpu_time_,
                    .time = *row_.latency,
                    .noise = kModelNoise};
  const std::vector<NodeUsage> usages =
      compile_kernels(loads_of_nodes(*graph_, nodes_), form.latency, graph_->relaxed);
  const std::vector<OperationTime> listed =
      form.latency.operations.empty() ? std::vector<OperationTime>(usages.size())
                                      : LatencyModel(form, cpu_).nodes(*graph_, nodes_, graph_->relaxed);
  Kernels kernels;
  for (std::size_t at = 0; at < usages.size(); ++at) {
    const NodeUsage& usage = usages[at];
    if (listed[at].listed != nullptr) {
      whole.known_time += listed[at].expected();
    } else if (usage.kernel) {
      Observation::Kernel& kernel = kernels[*usage.kernel];
      add_amount(kernel.compute, cost_of(usage.kind, usage.precision), usage.work);
      add_amount(kernel.memory, cost_of(Term::kMemory), usage.activation_bytes);
      add_amount(kernel.memory, cost_of(Term::kWeights), usage.constant_bytes);
      add_amount(kernel.memory, cost_of(Term::kSpill), usage.spilled_bytes);
    }
  }
  std::vector<const Observation::Kernel*> all;
  all.reserve(kernels.size());
  for (const auto& [first, kernel] : kernels) all.push_back(&kernel);
  add_kernels(all, whole);
  add_amount(whole.serial, cost_of(Term::kDispatch), calls_);
  add_amount(whole.serial, cost_of(Term::kTransfer), argument_bytes_);
  add_amount(whole.serial, cost_of(Term::kReload), reloaded_bytes(form));

  std::vector<Observation> observations = observe_kernels(row_, nodes_, usages, kernels, whole);
  observations.insert(observations.begin(), std::move(whole));
  return observations;
}

}  // namespace nnemu::calibrate
