#include "tests/fuzz/targets/small_run.h"

#include <algorithm>

#include "cpu_ref/tensor.h"
#include "emulator/simulation/devices/model_summary.h"
#include "runtime/operations/analysis.h"

namespace nnemu::fuzz {
namespace {

constexpr std::size_t kSmallTensorBytes = 256 << 10;
constexpr double kSmallWork = 4e6;
constexpr int kMaxOperationsRun = 2000;

class Impatience final : public cpu::RunObserver {
 public:
  Status operation_ran(const Model&, OperationIndex, const OperationView&,
                       std::span<std::byte* const>) override {
    return ++operations_ <= kMaxOperationsRun ? Status() : op_failed("that is enough");
  }

 private:
  int operations_ = 0;
};

bool is_small_itself(const Model* model) {
  const auto is_large = [](const Operand& operand) {
    return operand.type.with_dimensions(made_up_shape(operand.type)).bytes() > kSmallTensorBytes;
  };
  if (std::ranges::any_of(model->operands, is_large)) return false;
  double work = 0;
  for (const auto& load : ops::static_loads(*model)) work += load ? load->work + load->activation_bytes : 0;
  return work <= kSmallWork;
}

cpu::Tensor made_up_tensor(const OperandType& declared) {
  cpu::Tensor tensor{declared.with_dimensions(made_up_shape(declared))};
  tensor.bytes.resize(tensor.type.bytes());
  for (std::size_t at = 0; at < tensor.bytes.size(); at += 2 * tensor.type.element_bytes())
    tensor.bytes[at] = std::byte{1};
  return tensor;
}

}  // namespace

Dimensions made_up_shape(const OperandType& type) {
  Dimensions shape = type.is_tensor() && type.rank() == 0 ? Dimensions{0} : type.dimensions;
  std::ranges::replace(shape, 0U, 2U);
  return shape;
}

bool is_small(const Model& model) {
  return is_small_itself(&model) && std::ranges::all_of(referenced_models(model), is_small_itself);
}

void run_if_small(const SharedModel& model) {
  if (!is_small(*model)) return;
  std::vector<cpu::Tensor> inputs;
  for (const OperandIndex input : model->inputs)
    inputs.push_back(made_up_tensor(model->operands[input].type));
  Impatience impatience;
  static_cast<void>(cpu::evaluate(model, inputs, {}, &impatience));
}

}  // namespace nnemu::fuzz
