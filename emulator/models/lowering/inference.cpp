#include "emulator/models/lowering/inference.h"

#include <algorithm>
#include <utility>

#include "emulator/models/lowering/analyser.h"

namespace nnemu::source {

const Value& NodeView::argument(std::size_t at) const {
  if (!has_input(at)) invalid("input {} is missing", at);
  return *arguments_[at];
}

Values NodeView::arguments(std::size_t first) const {
  Values values;
  for (std::size_t at = first; at < input_count(); ++at) values.push_back(argument(at));
  return values;
}

const Tensor& NodeView::input_tensor(std::size_t at) const {
  const Tensor* tensor = subgraph_.argument(node_, at);
  if (tensor == nullptr) invalid("input {} is missing", at);
  return *tensor;
}

const Tensor& NodeView::output_tensor(std::size_t at) const {
  const Tensor* tensor = subgraph_.output(node_, at);
  if (tensor == nullptr) invalid("output {} is missing", at);
  return *tensor;
}

void Inference::set_shape(Dimensions shape, std::size_t at, ElementType type) {
  // A node with no outputs at all is an error, which output_tensor() reports.
  if (output_count() > 0 && !has_output(at)) return;
  if (const ElementType declared = output_tensor(at).type; declared != ElementType::kUndeclared) {
    type = declared;
  } else if (type == ElementType::kUndeclared) {
    type = this->type(0);
  }
  check_size(carrier_type(type, {}, Target::kInternal).with_dimensions(shape));
  outputs_[at] = {std::move(shape), type};
}

void Inference::set_integers(Dimensions shape, const Integers& values, std::size_t at) {
  set_shape(std::move(shape), at, ElementType::kInt64);
  if (!has_output(at)) return;
  Output& output = *outputs_[at];
  const OperandType type = carrier_type(output.type, {}, analyser_.target()).with_dimensions(output.shape);
  if (type.code == kOpaque) invalid("its output cannot be of type {}", name_of(output.type));
  output.constant = constant_of(type, std::vector<double>(values.begin(), values.end())).constant;
}

void Inference::set_work(WorkClass kind, double multiply_adds, std::optional<double> elements) {
  work_ = {.kind = kind, .multiply_adds = multiply_adds};
  elements_ = elements;
}

void Inference::set_partial_copy_work(std::size_t at) {
  set_work(WorkClass::kCopy);
  partly_read_ = at;
}

Values Inference::evaluate(OperationCode code, const Emitter::Arguments& arguments,
                           const std::vector<OperandType>& results) {
  return Emitter(analyser_.budget(), analyser_.target()).evaluate(code, arguments, results);
}

Inference::Call Inference::call(SubgraphIndex subgraph, const Values& inputs,
                                const std::vector<ElementType>& types) {
  return analyser_.run(subgraph, inputs, types);
}

void Inference::add_work(const Work& work) {
  if (!called_work_) called_work_ = Work{.kind = WorkClass::kNone};
  *called_work_ += work;
}

void Inference::set_outputs(const Call& call) {
  if (call.outputs.size() != output_count()) {
    invalid("it lists {} outputs, but its subgraph gives {}", output_count(), call.outputs.size());
  }
  for (std::size_t at = 0; at < output_count(); ++at) {
    if (!has_output(at)) continue;
    const Value& value = call.outputs[at];
    set_shape(value.shape(), at, at < call.types.size() ? call.types[at] : ElementType::kUndeclared);
    Output& output = *outputs_[at];
    const OperandType type = carrier_type(output.type, output_tensor(at).quantization, analyser_.target());
    if (type.code == value.code()) output.constant = value.constant;
  }
  if (std::ranges::any_of(call.outputs, &Value::has_run_time_shape)) throw NeedsRunTimeValues();
}

Work Inference::work() const {
  if (called_work_) return *called_work_;
  Work work = work_;
  if (work.kind == WorkClass::kNone) return work;
  const auto bytes_of = [](double elements, ElementType type) {
    return elements * static_cast<double>(bits_of(type)) / 8;
  };
  for (const std::optional<Output>& output : outputs_) {
    if (!output) continue;
    const auto count = static_cast<double>(element_count(output->shape));
    work.elements += count;
    work.bytes_written += bytes_of(count, output->type);
  }
  for (std::size_t at = 0; at < input_count(); ++at) {
    if (!has_input(at)) continue;
    const auto whole = static_cast<double>(elements(at));
    const double read = at == partly_read_ ? std::min(whole, work.elements) : whole;
    (input_tensor(at).is_constant() ? work.weight_bytes : work.bytes_read) += bytes_of(read, type(at));
  }
  work.elements = elements_.value_or(work.elements);
  return work;
}

}  // namespace nnemu::source
