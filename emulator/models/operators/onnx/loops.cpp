#include "emulator/models/operators/onnx/loops.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "emulator/models/lowering/scope.h"
#include "emulator/models/operators/onnx/math.h"

namespace nnemu::source::onnx {
namespace {

constexpr std::size_t kLoopHeaderInputs = 2;  // The number of the iteration, and the condition.

Work repeated(Work work, double times) {
  for (double* figure :
       {&work.multiply_adds, &work.elements, &work.bytes_read, &work.bytes_written, &work.weight_bytes}) {
    *figure *= times;
  }
  return work;
}

// Hides the values of a constant from a shape rule, so that what it finds holds for every iteration.
Value without_values(Value value) {
  if (value.elements() != 0) value.constant = nullptr;
  return value;
}

void check_can_unroll(std::size_t iteration, const Budget& budget) {
  if (iteration < kMaxUnrolledIterations && budget.has_operands_to_spare()) return;
  unsupported("it is too long to unroll; the limit is {} iterations of a small body", kMaxUnrolledIterations);
}

bool has_shape_of(const Value& value, const Value& other) {
  return !value.has_run_time_shape && value.shape() == other.shape();
}

// Runs the body of a Loop for as long as constants say that it goes on. `run_body` is given the body's
// inputs. Afterwards `inputs` holds the last state. Returns false if the count or a condition is not known.
// The node's arguments 0 and 1 are the count and the first condition. inputs[0] and inputs[1] are the number
// of the iteration and the current condition. The body's output 0 is the next condition.
template <class RunBody>
bool follow_iterations(const Loop& loop, const NodeView& node, const Budget& budget, Values& inputs,
                       const RunBody& run_body) {
  if (node.has_input(0) && !node.is_known(0)) return false;
  for (std::size_t iteration = 0; !node.has_input(0) || static_cast<double>(iteration) < node.number(0);
       ++iteration) {
    if (!inputs[1].constant) return false;
    if (inputs[1].number() == 0) break;
    check_can_unroll(iteration, budget);
    inputs[0] = constant_of(inputs[0].type, {{static_cast<double>(iteration)}});
    const Values outputs = run_body(inputs);
    // A loop with no condition of its own ignores that of its body.
    if (node.has_input(1) || !node.has_input(0)) inputs[1] = outputs[0];
    std::copy_n(outputs.begin() + 1, loop.state_count, inputs.begin() + kLoopHeaderInputs);
  }
  return true;
}

Values first_loop_inputs(const NodeView& node, Target target, const Values& state_and_captures) {
  Values inputs{constant_of(carrier_type(ElementType::kInt64, {}, target), {{0.0}}),
                node.has_input(1) ? node.argument(1) : constant_of({kB8}, {{1.0}})};
  inputs.insert(inputs.end(), state_and_captures.begin(), state_and_captures.end());
  return inputs;
}

// Sets a Loop's outputs from the state and from one iteration's outputs.
void set_loop_shapes(Inference& node, const Loop& loop, const Values& inputs, const Values& outputs,
                     double iterations) {
  for (std::size_t at = 0; at < node.output_count(); ++at) {
    if (at < loop.state_count) {
      node.set_shape(inputs[kLoopHeaderInputs + at].shape(), at);
    } else {
      node.set_shape(with_axis(outputs[1 + at].shape(), 0,
                               static_cast<std::int64_t>(std::min<double>(iterations, kMaxTensorBytes))),
                     at);
    }
  }
}

// The iterations of one scan, or of one batch entry in opset 8.
class ScanIterations {
 public:
  ScanIterations(const Scan& scan, Values arguments) : scan_(scan), arguments_(std::move(arguments)) {
    for (std::size_t at = 0; at < scan.inputs.size(); ++at) {
      const Value& sequence = arguments_[scan.state_count + at];
      axes_.push_back(axis_in(sequence.rank(), scan.inputs[at].axis));
      if (at > 0 && sequence.shape()[axes_[at]] != count_) invalid("its sequences differ in length");
      count_ = sequence.shape()[axes_[at]];
    }
  }

  std::uint32_t count() const { return count_; }

  // Returns the inputs of the body, as a shape rule sees them.
  Values placeholders() const {
    Values inputs = arguments_;
    for (std::size_t at = 0; at < scan_.state_count; ++at) inputs[at] = without_values(inputs[at]);
    for (std::size_t at = 0; at < axes_.size(); ++at) {
      Value& element = inputs[scan_.state_count + at];
      element = {element.type.with_dimensions(without_axis(element.shape(), axes_[at]))};
    }
    return inputs;
  }

  Values lower(const Lowering& node, Emitter& emitter) const {
    Values inputs = arguments_;
    std::vector<Values> stacked(scan_.outputs.size());
    for (std::uint32_t iteration = 0; iteration < count_; ++iteration) {
      check_can_unroll(count_ - 1, emitter.budget());
      for (std::size_t at = 0; at < axes_.size(); ++at) {
        const Value& sequence = arguments_[scan_.state_count + at];
        const AxisRange range{scan_.inputs[at].reversed ? count_ - 1 - iteration : iteration, 1};
        inputs[scan_.state_count + at] =
            slice_axis(emitter, sequence, axes_[at], range).as(without_axis(sequence.shape(), axes_[at]));
      }
      const Values outputs = node.scope().lower_inline(scan_.body, inputs);
      std::copy_n(outputs.begin(), scan_.state_count, inputs.begin());
      for (std::size_t at = 0; at < stacked.size(); ++at)
        stacked[at].push_back(outputs[scan_.state_count + at]);
    }
    inputs.resize(scan_.state_count);
    for (std::size_t at = 0; at < stacked.size() && count_ > 0; ++at) {
      if (scan_.outputs[at].reversed) std::ranges::reverse(stacked[at]);
      inputs.push_back(
          stack(emitter, stacked[at], axis_in(stacked[at][0].rank() + 1, scan_.outputs[at].axis)));
    }
    return inputs;
  }

 private:
  const Scan& scan_;
  Values arguments_;
  std::vector<std::size_t> axes_;
  std::uint32_t count_ = 0;
};

}  // namespace

void Loop::infer(Inference& node) const {
  const Target target = node.analyser().target();
  Values inputs = first_loop_inputs(node, target, node.arguments(kLoopHeaderInputs));

  // Inferring the body once is enough for most loops: those that keep their shapes and never stop early.
  Values any_iteration = inputs;
  // Input 1, the condition, keeps its value, so that a body which only passes it on gives a known condition.
  for (std::size_t at = 0; at < kLoopHeaderInputs + state_count; ++at) {
    if (at != 1) any_iteration[at] = without_values(any_iteration[at]);
  }
  Inference::Call call = node.call(body, any_iteration);
  const auto holds = [](const Value& condition) { return condition.constant && condition.number() != 0; };
  const bool is_counted = node.has_input(0) && node.is_known(0);
  const double max_iterations = is_counted ? std::max(0.0, node.number(0)) : 1;
  const bool keeps_shapes =
      std::ranges::none_of(call.outputs, &Value::has_run_time_shape) &&
      std::equal(call.outputs.begin() + 1, call.outputs.begin() + 1 + as_int(state_count),
                 inputs.begin() + kLoopHeaderInputs, has_shape_of);
  if (is_counted && keeps_shapes && (!node.has_input(1) || (holds(inputs[1]) && holds(call.outputs[0])))) {
    node.add_work(repeated(call.work, max_iterations));
    set_loop_shapes(node, *this, inputs, call.outputs, max_iterations);
    return;
  }

  const Work one_iteration = call.work;
  Work total{.kind = WorkClass::kNone};
  double iterations = 0;
  bool is_exact = follow_iterations(*this, node, node.analyser().budget(), inputs, [&](const Values& given) {
    call = node.call(body, given);
    total += call.work;
    ++iterations;
    return call.outputs;
  });
  // Exporters write the largest int64 for a loop that only its condition ends.
  const double estimate = max_iterations <= kMaxUnrolledIterations ? std::max(max_iterations, iterations)
                                                                   : std::max(iterations, 1.0);
  node.add_work(is_exact ? total : repeated(one_iteration, estimate));
  set_loop_shapes(node, *this, inputs, call.outputs, is_exact ? iterations : estimate);
  is_exact &= iterations == 0 || std::ranges::none_of(call.outputs, &Value::has_run_time_shape);
  if (!is_exact) throw NeedsRunTimeValues();
}

void Loop::lower(const Lowering& node, Emitter& emitter) const {
  Values inputs = first_loop_inputs(node, emitter.target(), node.inputs(kLoopHeaderInputs));
  std::vector<Values> stacked(node.output_count() - state_count);
  const bool is_followed = follow_iterations(*this, node, emitter.budget(), inputs, [&](const Values& given) {
    Values outputs = node.scope().lower_inline(body, given);
    for (std::size_t at = 0; at < stacked.size(); ++at) stacked[at].push_back(outputs[1 + state_count + at]);
    return outputs;
  });
  if (!is_followed) throw NeedsRunTimeValues();
  for (std::size_t at = 0; at < state_count; ++at) node.set_copied(inputs[kLoopHeaderInputs + at], at);
  for (std::size_t at = 0; at < stacked.size(); ++at) {
    if (!stacked[at].empty()) node.set_copied(stack(emitter, stacked[at], 0), state_count + at);
  }
}

void Scan::infer(Inference& node) const {
  Values arguments = node.arguments();
  const std::uint32_t batch = has_batch ? node.dimension(0, 0) : 1;
  for (std::size_t at = 0; has_batch && at < state_count + inputs.size(); ++at) {
    if (node.dimension(at, 0) != batch) invalid("its inputs differ in the size of their batch");
    arguments[at] = {arguments[at].type.with_dimensions(without_axis(node.shape(at), 0))};
  }
  const ScanIterations iterations(*this, arguments);
  const Inference::Call call = node.call(body, iterations.placeholders());
  node.add_work(repeated(call.work, static_cast<double>(iterations.count()) * batch));
  for (std::size_t at = 0; at < node.output_count(); ++at) {
    Dimensions shape = at < state_count ? arguments[at].shape() : call.outputs[at].shape();
    if (at >= state_count)
      shape = with_axis(shape, axis_in(shape.size() + 1, outputs[at - state_count].axis), iterations.count());
    node.set_shape(has_batch ? with_axis(shape, 0, batch) : shape, at);
    if (at >= state_count && call.outputs[at].has_run_time_shape)
      unsupported("the sizes of its results depend on its data");
  }
}

void Scan::lower(const Lowering& node, Emitter& emitter) const {
  const std::uint32_t batch = has_batch ? node.dimension(0, 0) : 1;
  std::vector<Values> entries(node.output_count());
  for (std::uint32_t entry = 0; entry < batch; ++entry) {
    check_can_unroll(entry, emitter.budget());
    Values arguments = node.inputs();
    for (std::size_t at = 0; has_batch && at < state_count + inputs.size(); ++at) {
      arguments[at] = slice_axis(emitter, arguments[at], 0, {entry, 1}).as(without_axis(node.shape(at), 0));
    }
    const Values results = ScanIterations(*this, arguments).lower(node, emitter);
    for (std::size_t at = 0; at < results.size(); ++at) entries[at].push_back(results[at]);
  }
  for (std::size_t at = 0; at < entries.size(); ++at) {
    if (!entries[at].empty())
      node.set_copied(has_batch ? stack(emitter, entries[at], 0) : entries[at][0], at);
  }
}

}  // namespace nnemu::source::onnx
