#include "cpu_ref/executor/frame.h"
#include "cpu_ref/tensor.h"
#include "cpu_ref/threads.h"

namespace nnemu::cpu {
namespace {

Status set_tensor(Frame& frame, std::size_t input, const OperandType& declared, const Tensor& tensor) {
  static constexpr std::byte kNoElements{};
  if (tensor.type.code != declared.code)
    return bad_data("input {} is {}, but the model takes {}", input, to_string(tensor.type),
                    to_string(declared));
  // An empty tensor has no bytes, but needs a non-null pointer so that it does not count as omitted.
  const std::byte* data = tensor.bytes.empty() ? nullptr : tensor.bytes.data();
  if (tensor.type.elements() == 0) data = &kNoElements;
  NNEMU_TRY(frame.set_input(input, declared, tensor.type.dimensions, data));
  if (tensor.bytes.size() == frame.input(input).bytes) return {};
  return bad_data("input {} is {}, but has {} bytes", input, to_string(tensor.type), tensor.bytes.size());
}

}  // namespace

Result<std::vector<Tensor>> evaluate(const SharedModel& model, std::span<const Tensor> inputs,
                                     const Numerics& numerics, RunObserver* observer) {
  if (inputs.size() != model->inputs.size())
    return bad_data("the model takes {} inputs, not {}", model->inputs.size(), inputs.size());
  std::vector<Tensor> outputs;
  NNEMU_TRY(catch_out_of_memory([&]() -> Status {
    Context context(numerics.for_model(model->relaxed));
    std::vector<Destination> destinations(model->outputs.size(), {.length = kMaxOperandBytes});
    Frame frame(context, *model, destinations);
    for (std::size_t i = 0; i < inputs.size(); ++i)
      NNEMU_TRY(set_tensor(frame, i, model->operands[model->inputs[i]].type, inputs[i]));
    context.start_run(observer);
    Cycles work = 0;
    const ModelRun marker(work);
    NNEMU_TRY(frame.run());
    for (std::size_t i = 0; i < destinations.size(); ++i) {
      const Value& result = frame.output(i);
      outputs.push_back({*result.view.type, {result.view.data, result.view.data + result.bytes}});
    }
    return {};
  }));
  return outputs;
}

}  // namespace nnemu::cpu
