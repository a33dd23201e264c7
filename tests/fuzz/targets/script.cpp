#include "tests/fuzz/targets/script.h"

#include <algorithm>

#include "emulator/simulation/devices/model_summary.h"

namespace nnemu::fuzz {
namespace {

class ScriptWriter {
 public:
  std::string write(const Model& main, std::span<const cpu::Tensor> inputs) {
    models_ = referenced_models(main);
    byte(0);
    for (const Model* model : models_) add_model(*model, {});
    add_model(main, inputs);
    return text_;
  }

 private:
  void byte(auto value) { text_ += static_cast<char>(value); }
  void word(auto value) { text_.append(reinterpret_cast<const char*>(&value), sizeof value); }

  void list(const auto& entries) {
    constexpr std::size_t kLongestList = 252;  // A whole number of floats.
    const std::size_t size = std::min(entries.size(), kLongestList);
    byte(size);
    for (std::size_t at = 0; at < size; ++at) byte(entries[at]);
  }

  void begin(Call call, auto subject) {
    byte(call);
    byte(subject);
  }

  void add_operand(OperandIndex index, const Operand& operand) {
    const OperandType& type = operand.type;
    begin(Call::kAddOperand, type.code);
    list(type.dimensions);
    word(type.scale);
    word(type.zero_point);
    if (type.channels) {
      begin(Call::kSetChannels, index);
      byte(type.channels->dimension);
      list(std::as_bytes(std::span(type.channels->scales)));
    }
    if (operand.lifetime == Lifetime::kConstant) {
      begin(Call::kSetValue, index);
      list(operand.value->bytes());
    } else if (operand.lifetime == Lifetime::kOmitted) {
      begin(Call::kSetRawValue, index);
      byte(0);
    } else if (operand.lifetime == Lifetime::kModel) {
      begin(Call::kSetModel, index);
      byte(std::ranges::find(models_, operand.model.get()) - models_.begin());
    }
  }

  void add_model(const Model& model, std::span<const cpu::Tensor> inputs) {
    for (const OperandIndex index : model.operands.indices()) add_operand(index, model.operands[index]);
    for (const Operation& operation : model.operations) {
      begin(Call::kAddOperation, operation.code);
      list(operation.inputs);
      list(operation.outputs);
    }
    byte(Call::kIdentify);
    list(model.inputs);
    list(model.outputs);
    for (std::size_t at = 0; at < inputs.size(); ++at) {
      begin(Call::kSetInputValue, model.inputs[at]);
      list(inputs[at].bytes);
    }
    byte(Call::kFinish);
  }

  std::vector<const Model*> models_;
  std::string text_;
};

}  // namespace

std::string write_script(const Model& model, std::span<const cpu::Tensor> inputs) {
  return ScriptWriter().write(model, inputs);
}

}  // namespace nnemu::fuzz
