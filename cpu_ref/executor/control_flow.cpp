#include <algorithm>

#include "cpu_ref/executor/frame.h"
#include "cpu_ref/executor/instruction.h"

namespace nnemu::cpu {
namespace {

// An operation that runs other models.
class CallingInstruction : public Instruction {
 public:
  using Instruction::Instruction;

 protected:
  // Runs the model that an input refers to. The returned frame holds its results until that model runs again.
  Result<const Frame*> call(std::size_t input, std::span<const OperandView> arguments,
                            std::string_view role) {
    const SharedModel& callee = model_.operands[operation().inputs[input]].model;
    if (!callee) return op_failed("its {} model is missing", role);
    Result<const Frame*> frame = context_.call(*callee, arguments);
    if (!frame.ok()) return frame.status().within(fmt::format("in its {} model", role));
    return frame;
  }

  template <class ResultAt>
  Status return_results(ResultAt result_at) {
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      if (result_at(i).omitted) return op_failed("output {} would be an omitted input", i);
      NNEMU_TRY(set_output_type(i, *result_at(i).type));
    }
    NNEMU_TRY(check_outputs_fit());
    place_outputs();
    for (std::size_t i = 0; i < outputs_.size(); ++i)
      std::copy_n(result_at(i).data, outputs_[i].value->bytes, output_data_[i]);
    return {};
  }
};

// The inputs are the condition, the then model, the else model, and the arguments of whichever model runs.
class IfInstruction final : public CallingInstruction {
 public:
  using CallingInstruction::CallingInstruction;

 private:
  Status execute(bool /*retyped*/) override {
    if (inputs_[0].omitted) return op_failed("its condition is omitted");
    const auto arguments = std::span(inputs_).subspan(3);
    NNEMU_TRY_VALUE(branch, inputs_[0].flag() ? call(1, arguments, "then") : call(2, arguments, "else"));
    return return_results([&](std::size_t i) { return branch->output(i).view; });
  }
};

// The inputs are the condition model, the body model and the initial values of the loop variables. The body's
// results replace the first variables, and any others keep their initial values.
class WhileInstruction final : public CallingInstruction {
 public:
  using CallingInstruction::CallingInstruction;

 private:
  // A copy of one result of the body, which the next iteration cannot overwrite.
  struct Carried {
    OperandType type;
    Buffer buffer;
  };

  Status execute(bool /*retyped*/) override {
    variables_.assign(inputs_.begin() + 2, inputs_.end());
    carried_.resize(variables_.size());
    if (context_.observer) context_.observer->loop_entered();
    const Status status = loop();
    if (context_.observer) context_.observer->loop_left();
    NNEMU_TRY(status);
    return return_results([&](std::size_t i) { return variables_[i]; });
  }

  Status loop() {
    while (true) {
      NNEMU_TRY_VALUE(condition, call(0, variables_, "condition"));
      if (!condition->output(0).view.flag()) return {};
      NNEMU_TRY(context_.loop_continues());
      NNEMU_TRY_VALUE(body, call(1, variables_, "body"));
      for (std::size_t i = 0; i < body->output_count(); ++i) carry(i, body->output(i));
    }
  }

  void carry(std::size_t variable, const Value& result) {
    Carried& carried = carried_[variable];
    carried.type = *result.view.type;
    std::byte* data = carried.buffer.reserve(result.bytes);
    std::copy_n(result.view.data, result.bytes, data);
    variables_[variable] = {&carried.type, data};
  }

  std::vector<OperandView> variables_;
  std::vector<Carried> carried_;
};

}  // namespace

std::unique_ptr<Instruction> make_if_instruction(const Instruction::Site& site) {
  return std::make_unique<IfInstruction>(site);
}
std::unique_ptr<Instruction> make_while_instruction(const Instruction::Site& site) {
  return std::make_unique<WhileInstruction>(site);
}

}  // namespace nnemu::cpu
