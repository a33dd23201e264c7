#include "mock_devices/client/handles.h"

#include <android/NeuralNetworksExtensions.h>

#include <algorithm>
#include <map>
#include <stdexcept>

#include "runtime/core/format.h"
#include "runtime/core/status.h"
#include "runtime/model/extensions.h"

namespace nnemu::mock {
namespace {

void require_accepted(int code, std::string_view what) {
  if (code == ANEURALNETWORKS_NO_ERROR) return;
  throw std::runtime_error(fmt::format("NNAPI rejected {} with {}; set NNEMU_LOG=1 to see the reason", what,
                                       name_of(static_cast<ResultCode>(code))));
}

std::vector<std::uint32_t> as_numbers(const std::vector<OperandIndex>& indices) {
  std::vector<std::uint32_t> numbers(indices.size());
  std::ranges::transform(indices, numbers.begin(), [](OperandIndex index) { return position(index); });
  return numbers;
}

// Translates an operand or operation code. An extension's codes contain a prefix that each emulated phone
// assigns for itself, so they must be looked up again.
template <class Code>
std::int32_t code_in_nnapi(ANeuralNetworksModel* handle, const Model& model, Code code, auto look_up) {
  auto number = static_cast<std::int32_t>(code);
  for (const auto& [name, prefix] : model.extensions) {
    if (prefix == extension_prefix(code))
      require_accepted(look_up(handle, name.c_str(), static_cast<std::uint16_t>(code), &number), name);
  }
  return number;
}

int add_type(ANeuralNetworksModel* handle, const Model& model, std::int32_t index, const OperandType& type) {
  const ANeuralNetworksOperandType stated{
      code_in_nnapi(handle, model, type.code, ANeuralNetworksModel_getExtensionOperandType),
      static_cast<std::uint32_t>(type.rank()), type.rank() > 0 ? type.dimensions.data() : nullptr, type.scale,
      type.zero_point};
  if (const int code = ANeuralNetworksModel_addOperand(handle, &stated)) return code;
  if (type.channels) {
    const ANeuralNetworksSymmPerChannelQuantParams channels{
        type.channels->dimension, static_cast<std::uint32_t>(type.channels->scales.size()),
        type.channels->scales.data()};
    return ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(handle, index, &channels);
  }
  if (!type.extension || type.extension->data.empty()) return ANEURALNETWORKS_NO_ERROR;
  return ANeuralNetworksModel_setOperandExtensionData(handle, index, type.extension->data.data(),
                                                      type.extension->data.size());
}

// Remembers the models that have been built, so that one which is referenced many times is built once.
using BuiltModels = std::map<const Model*, Owned<ANeuralNetworksModel>>;
Owned<ANeuralNetworksModel>& build_once(const Model& model, BuiltModels& built);

int set_value(ANeuralNetworksModel* handle, std::int32_t index, const Operand& operand, BuiltModels& built) {
  if (operand.lifetime == Lifetime::kOmitted)
    return ANeuralNetworksModel_setOperandValue(handle, index, nullptr, 0);
  if (operand.model)
    return ANeuralNetworksModel_setOperandValueFromModel(handle, index,
                                                         build_once(*operand.model, built).get());
  if (!operand.value) return ANEURALNETWORKS_NO_ERROR;
  const std::span<const std::byte> bytes = operand.value->bytes();
  return ANeuralNetworksModel_setOperandValue(handle, index, bytes.data(), bytes.size());
}

void add_operations(ANeuralNetworksModel* handle, const Model& model) {
  std::vector<Operation> operations = model.operations;
  std::ranges::sort(operations, {}, &Operation::number);
  for (const Operation& operation : operations) {
    const std::int32_t code =
        code_in_nnapi(handle, model, operation.code, ANeuralNetworksModel_getExtensionOperationType);
    require_accepted(ANeuralNetworksModel_addOperation(
                         handle, code, operation.inputs.size(), as_numbers(operation.inputs).data(),
                         operation.outputs.size(), as_numbers(operation.outputs).data()),
                     describe(operation));
  }
}

Owned<ANeuralNetworksModel>& build_once(const Model& model, BuiltModels& built) {
  Owned<ANeuralNetworksModel>& owned = built[&model];
  if (owned) return owned;
  ANeuralNetworksModel* handle = nullptr;
  require_accepted(ANeuralNetworksModel_create(&handle), "a new model");
  owned.reset(handle);
  for (const OperandIndex index : model.operands.indices()) {
    const auto number = static_cast<std::int32_t>(index);
    require_accepted(add_type(handle, model, number, model.operands[index].type), describe(model, index));
    require_accepted(set_value(handle, number, model.operands[index], built), describe(model, index));
  }
  add_operations(handle, model);
  require_accepted(ANeuralNetworksModel_identifyInputsAndOutputs(
                       handle, model.inputs.size(), as_numbers(model.inputs).data(), model.outputs.size(),
                       as_numbers(model.outputs).data()),
                   "the model's inputs and outputs");
  require_accepted(ANeuralNetworksModel_relaxComputationFloat32toFloat16(handle, model.relaxed), "the model");
  require_accepted(ANeuralNetworksModel_finish(handle), "the model");
  return owned;
}

}  // namespace

Owned<ANeuralNetworksModel> to_nnapi(const SharedModel& model) {
  BuiltModels built;
  return std::move(build_once(*model, built));
}

ANeuralNetworksDevice* find_device(std::string_view name) {
  std::uint32_t count = 0;
  require_accepted(ANeuralNetworks_getDeviceCount(&count), "the request for the number of devices");
  for (std::uint32_t index = 0; index < count; ++index) {
    ANeuralNetworksDevice* device = nullptr;
    const char* its_name = "";
    ANeuralNetworks_getDevice(index, &device);
    ANeuralNetworksDevice_getName(device, &its_name);
    if (its_name == name) return device;
  }
  return nullptr;
}

Owned<ANeuralNetworksCompilation> create_compilation(const SharedModel& model,
                                                     const std::vector<std::string>& devices) {
  std::vector<const ANeuralNetworksDevice*> listed;
  for (const std::string& name : devices) {
    if (listed.emplace_back(find_device(name)) == nullptr)
      throw std::runtime_error(fmt::format("NNAPI lists no device named '{}'", name));
  }
  const Owned<ANeuralNetworksModel> handle = to_nnapi(model);
  ANeuralNetworksCompilation* compilation = nullptr;
  require_accepted(listed.empty() ? ANeuralNetworksCompilation_create(handle.get(), &compilation)
                                  : ANeuralNetworksCompilation_createForDevices(handle.get(), listed.data(),
                                                                                listed.size(), &compilation),
                   "a new compilation");
  return Owned<ANeuralNetworksCompilation>(compilation);
}

Owned<ANeuralNetworksCompilation> compile(const SharedModel& model, const std::vector<std::string>& devices) {
  Owned<ANeuralNetworksCompilation> compilation = create_compilation(model, devices);
  if (ANeuralNetworksCompilation_finish(compilation.get()) != ANEURALNETWORKS_NO_ERROR) compilation.reset();
  return compilation;
}

}  // namespace nnemu::mock
