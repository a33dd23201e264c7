#include "cpu_ref/executor.h"

#include <cstring>

#include "cpu_ref/executor/frame.h"
#include "cpu_ref/executor/overlap.h"
#include "cpu_ref/threads.h"

namespace nnemu::cpu {
namespace {

const Dimensions* stated_dimensions(const Binding& binding) {
  return binding.dimensions && !binding.dimensions->empty() ? binding.dimensions : nullptr;
}

}  // namespace

// Binds the caller's buffers to the frame of the main model. They are used in place unless they are unaligned
// or overlap.
class Executor::State {
 public:
  State(SharedModel model, const Numerics& numerics)
      : model_(std::move(model)), context_(numerics.for_model(model_->relaxed)) {}

  Status run(std::span<const Binding> inputs, std::span<const Binding> outputs, RunObserver* observer) {
    NNEMU_ASSERT(inputs.size() == model_->inputs.size() && outputs.size() == model_->outputs.size());
    if (!frame_) lay_out();
    context_.start_run(observer);
    for (std::size_t i = 0; i < inputs.size(); ++i) NNEMU_TRY(bind_input(i, inputs[i]));
    const bool overlap = overlaps_.any(inputs, outputs);
    for (std::size_t i = 0; i < outputs.size(); ++i) bind_output(i, outputs[i], overlap);

    const ModelRun marker(work_);
    Status status = frame_->run();
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      record_shape(i);
      const Value& result = frame_->output(i);
      if (status.ok() && result.view.data != outputs[i].data)
        std::memcpy(outputs[i].data, result.view.data, result.bytes);
    }
    return status;
  }

  const std::vector<OutputShape>& output_shapes() const { return shapes_; }

 private:
  void lay_out() {
    destinations_.resize(model_->outputs.size());
    shapes_.resize(model_->outputs.size());
    frame_ = std::make_unique<Frame>(context_, *model_, destinations_);
  }

  // Most addresses are aligned for any element type, so that is tested before looking up the element size.
  static bool suits(const std::byte* data, const OperandType& type) {
    return is_aligned(data, sizeof(double)) || is_aligned(data, type.element_bytes());
  }

  Status bind_input(std::size_t input, const Binding& binding) {
    const OperandType& type = model_->operands[model_->inputs[input]].type;
    const Dimensions* stated = stated_dimensions(binding);
    const Dimensions& shape = stated ? *stated : type.dimensions;
    Value& value = frame_->input(input);
    if (value.view.omitted || !binding.data || !is_same_shape(shape, value.view.dimensions()))
      NNEMU_TRY(frame_->set_input(input, type, shape, binding.data));
    value.view.data = binding.data;
    if (binding.length < value.bytes)
      return bad_data("input {} needs {} bytes, but its buffer has {}", input, value.bytes, binding.length);
    if (!suits(binding.data, type)) align_input(input, value);
    return {};
  }

  void align_input(std::size_t input, Value& value) {
    aligned_inputs_.resize(model_->inputs.size());
    std::byte* copy = aligned_inputs_[input].reserve(value.bytes);
    std::memcpy(copy, value.view.data, value.bytes);
    value.view.data = copy;
  }

  void bind_output(std::size_t output, const Binding& binding, bool overlap) {
    const bool in_place = !overlap && suits(binding.data, *frame_->output(output).view.type);
    destinations_[output] = {.data = in_place ? binding.data : nullptr,
                             .length = binding.length,
                             .dimensions = stated_dimensions(binding),
                             .omitted = binding.data == nullptr};
  }

  // An output that the run did not reach keeps the shape that it was given.
  void record_shape(std::size_t output) {
    const Destination& destination = destinations_[output];
    const Value& result = frame_->output(output);
    const Dimensions* shape = destination.reached ? &result.view.dimensions() : destination.dimensions;
    if (!shape) shape = &model_->operands[model_->outputs[output]].type.dimensions;
    if (!is_same_shape(shapes_[output].dimensions, *shape)) shapes_[output].dimensions = *shape;
    shapes_[output].sufficient = !destination.reached || result.bytes <= destination.length;
  }

  SharedModel model_;
  Context context_;
  std::vector<Destination> destinations_;
  std::unique_ptr<Frame> frame_;
  std::vector<Buffer> aligned_inputs_;
  OverlapFinder overlaps_;
  std::vector<OutputShape> shapes_;
  Cycles work_ = 0;
};

Executor::Executor(SharedModel model, const Numerics& numerics)
    : state_(std::make_unique<State>(std::move(model), numerics)) {}
Executor::Executor(Executor&&) noexcept = default;
Executor& Executor::operator=(Executor&&) noexcept = default;
Executor::~Executor() = default;

Status Executor::run(std::span<const Binding> inputs, std::span<const Binding> outputs,
                     RunObserver* observer) {
  return catch_out_of_memory([&] { return state_->run(inputs, outputs, observer); });
}

const std::vector<OutputShape>& Executor::output_shapes() const { return state_->output_shapes(); }

}  // namespace nnemu::cpu
