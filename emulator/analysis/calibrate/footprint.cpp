#include "emulator/analysis/calibrate/footprint.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "emulator/base/text.h"
#include "emulator/simulation/devices/timing/latency_model.h"

namespace nnemu::calibrate {
namespace {

// This rate, in units per second, makes each unit take 1 ns.
constexpr double kOneEachNanosecond = 1e9;

// Counts the units of one term, by timing the model on a device where each unit takes 1 ns and everything
// else is free.
double count_term(const Model& model, Latency one_term) {
  DeviceSpec probe{.latency = std::move(one_term)};
  probe.latency.compute.fallback = WorkRate{std::numeric_limits<double>::infinity()};
  const auto times = LatencyModel(probe, probe).expected_times(model);
  return std::accumulate(times.begin(), times.end(), 0.0);
}

bool depends_on_the_run(const Model& model) {
  const auto loads = ops::static_loads(model);
  return !referenced_models(model).empty() ||
         std::ranges::any_of(loads, [](const auto& load) { return !load.has_value(); });
}

LoadedModel load_model(const Measurement& row) {
  if (row.file.empty()) {
    BuiltinModelSpec spec = row.builtin;
    spec.blank = true;
    return make_builtin_model(spec);
  }
  LoadedModel loaded = import_tflite(row.file, {.where = row.where});
  for (const OperandIndex input : loaded.model->inputs) {
    if (loaded.model->operands[input].type.has_known_size()) continue;
    throw InputError(row.where, in_quotes(row.label) + " has an input of unknown size",
                     "Convert it again with the shapes at which it was measured.");
  }
  return loaded;
}

}  // namespace

OperandCode Footprint::main_type() const {
  const auto most = std::ranges::max_element(work, {}, [](const auto& entry) { return entry.second; });
  return most == work.end() ? OperandCode::kTensorFloat32 : most->first;
}

Footprint footprint_of(const Model& model) {
  Footprint footprint{.operations = count_term(model, {.per_operation = Duration(1)}),
                      .activation_bytes = count_term(model, {.memory = ByteRate{kOneEachNanosecond}}),
                      .constant_bytes = count_term(model, {.weights = ByteRate{kOneEachNanosecond}}),
                      .estimated = depends_on_the_run(model)};
  std::vector<const Model*> models = referenced_models(model);
  models.push_back(&model);
  // This only creates an entry for each type that occurs. The next loop fills in the work.
  for (const Model* one : models) {
    for (const Operand& operand : one->operands) footprint.work[operand.type.code] = 0;
  }
  for (auto& [type, work] : footprint.work)
    work = count_term(model, {.compute = {.by_type = {{type, WorkRate{kOneEachNanosecond}}}}});
  for (const auto* arguments : {&model.inputs, &model.outputs}) {
    for (const OperandIndex argument : *arguments)
      footprint.argument_bytes += static_cast<double>(model.operands[argument].type.bytes());
  }
  return footprint;
}

Footprints footprints_of(const std::vector<Measurement>& rows) {
  std::set<std::string_view> builtins;
  for (const Measurement& row : rows) {
    if (row.file.empty() && builtins.insert(row.label).second)
      check_builtin_count(builtins.size(), row.builtin);
  }
  Footprints footprints;
  for (const Measurement& row : rows) {
    if (!footprints.contains(row.label)) footprints[row.label] = footprint_of(*load_model(row).model);
  }
  return footprints;
}

std::set<OperandCode> fitted_types(const std::vector<Measurement>& rows, const Footprints& footprints) {
  std::set<OperandCode> types;
  for (const Measurement& row : rows) {
    if (row.is_fitted()) types.insert(footprints.at(row.label).main_type());
  }
  return types;
}

OperandCode counterpart_of(OperandCode type) {
  using enum OperandCode;
  if (type == kTensorQuant8Asymm) return kTensorQuant8AsymmSigned;
  return type == kTensorQuant8AsymmSigned ? kTensorQuant8Asymm : type;
}

}  // namespace nnemu::calibrate
