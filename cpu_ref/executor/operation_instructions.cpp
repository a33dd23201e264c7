#include <algorithm>
#include <numeric>
#include <optional>
#include <string>

#include "cpu_ref/adapters.h"
#include "cpu_ref/callback.h"
#include "cpu_ref/elementwise/map_kernel.h"
#include "cpu_ref/elementwise/unary_tables.h"
#include "cpu_ref/executor/frame.h"
#include "cpu_ref/executor/instruction.h"
#include "cpu_ref/fusion/fused_kernel.h"
#include "runtime/operations/analysis.h"

namespace nnemu::cpu {
namespace {

// An operation whose result types come from its shape rule. The rule runs again only when an input's type or
// a parameter's value changes.
class InferredInstruction : public Instruction {
 public:
  explicit InferredInstruction(const Site& site) : Instruction(site) {
    const std::vector<const ops::Slot*> slots = ops::input_slots(view());
    for (std::size_t i = 0; i < slots.size(); ++i) {
      if (slots[i]->is_parameter && !inputs_[i].constant) parameters_.push_back({i});
    }
  }

 protected:
  // Returns true if the result types and the kernel must be worked out again.
  bool is_stale(bool retyped) const {
    return retyped || std::ranges::any_of(parameters_, [&](const Parameter& parameter) {
             return !std::ranges::equal(parameter.bytes, bytes_of(parameter.input));
           });
  }

  Result<std::vector<OperandType>> infer() {
    for (Parameter& parameter : parameters_)
      parameter.bytes.assign(bytes_of(parameter.input).begin(), bytes_of(parameter.input).end());
    std::vector<OperandType> declared;
    declared.reserve(outputs_.size());
    for (const Output& output : outputs_) declared.push_back(model_.operands[output.index].type);
    return ops::infer_outputs({code_, inputs_, declared});
  }

  Status infer_output_types() {
    NNEMU_TRY_VALUE(types, infer());
    for (std::size_t i = 0; i < types.size(); ++i) NNEMU_TRY(set_output_type(i, types[i]));
    return {};
  }

  // Returns an empty Kernel if all outputs are empty.
  Result<Kernel> make_kernel(const std::vector<OperandType>& types) const {
    if (std::ranges::all_of(types, [](const OperandType& type) { return type.elements() == 0; }))
      return Kernel();

    // A kernel outlives this run, so hide the input values that may differ in the next run.
    std::vector<OperandView> inputs = inputs_;
    for (OperandView& input : inputs) {
      if (!input.constant) input.data = nullptr;
    }
    for (const Parameter& parameter : parameters_) inputs[parameter.input] = inputs_[parameter.input];
    return make_kernel(OperationView{code_, inputs, types});
  }

  Result<Kernel> make_kernel(const OperationView& operation) const {
    const KernelMaker* maker = find_kernel_maker(code_);
    if (!maker) return op_failed("the CPU has no kernel for it");
    const Numerics& numerics = context_.numerics();
    const KernelSpec spec{operation, numerics.accumulation_in(this->operation()), numerics.rounding};
    return numerics.stores_float16(this->operation()) ? via_float16_storage(*maker)(spec) : (*maker)(spec);
  }

  Status call(const Kernel& kernel, std::span<Dimensions> output_dimensions = {}) {
    if (!kernel) return {};
    context_.scratch.reset();
    return kernel({inputs_, output_data_, context_.scratch, output_dimensions});
  }

  std::span<const std::byte> bytes_of(std::size_t input) const {
    return {inputs_[input].data, inputs_[input].omitted ? 0 : sources_[input]->bytes};
  }

 private:
  // A parameter that is not constant, with the bytes that it had when the shape rule last ran.
  struct Parameter {
    std::size_t input;
    std::vector<std::byte> bytes;
  };
  std::vector<Parameter> parameters_;
};

class KernelInstruction : public InferredInstruction {
 public:
  explicit KernelInstruction(const Site& site)
      : InferredInstruction(site),
        only_for_observer_(site.plan.methods[site.index] == Method::kFusedAway ||
                           site.plan.group_of[site.index].has_value()) {}

  Status compute() final {
    if (!kernel_) {
      NNEMU_TRY_VALUE(kernel, prepare());
      kernel_ = std::move(kernel);
    }
    return call(*kernel_);
  }

 private:
  virtual Result<Kernel> prepare() { return make_kernel(output_types_); }
  // It runs in place of compute() if the result is needed only by an observer, and there is none.
  virtual Status compute_fused() { return {}; }

  Status execute(bool retyped) final {
    if (is_stale(retyped)) {
      kernel_.reset();
      ++revision_;
      NNEMU_TRY(infer_output_types());
    }
    NNEMU_TRY(check_outputs_fit());
    place_outputs();
    if (only_for_observer_ && !(context_.observer && context_.observer->reads_values()))
      return compute_fused();
    return compute();
  }

  std::optional<Kernel> kernel_;
  bool only_for_observer_;
};

// The last operation of a fused group. The others have only checked their operands, and it computes them all.
class GroupInstruction final : public KernelInstruction {
 public:
  GroupInstruction(const Site& site, std::span<const OperationIndex> members) : KernelInstruction(site) {
    for (const OperationIndex member : members.first(members.size() - 1))
      members_.push_back(site.earlier[position(member)].get());
    members_.push_back(this);
  }

 private:
  Status compute_fused() override {
    std::uint64_t revisions = 0;
    for (const Instruction* member : members_) revisions += member->revision();
    if (revisions != fused_revisions_) {
      fused_ = make_fused_kernel(operations(), context_.numerics().rounding);
      fused_revisions_ = revisions;
    }
    if (!fused_) {
      for (Instruction* member : members_) NNEMU_TRY(member->compute());
      return {};
    }
    context_.scratch.reset();
    fused_(output_data_[0], context_.scratch);
    return {};
  }

  std::vector<FusedOperation> operations() const {
    std::vector<FusedOperation> operations;
    for (const Instruction* member : members_) {
      FusedOperation& fused = operations.emplace_back(FusedOperation{member->view()});
      for (const OperandIndex input : member->operation().inputs) {
        const auto writer = std::ranges::find(
            members_, input, [](const Instruction* other) { return other->operation().outputs[0]; });
        fused.writers.push_back(
            writer == members_.end() ? std::nullopt : std::optional<std::size_t>(writer - members_.begin()));
      }
    }
    return operations;
  }

  std::vector<Instruction*> members_;
  FusedKernel fused_;
  std::uint64_t fused_revisions_ = 0;
};

// Runs the operation's own kernel once on all 256 values of x, and uses the results as a lookup table.
class FusedTableInstruction final : public KernelInstruction {
 public:
  explicit FusedTableInstruction(const Site& site)
      : KernelInstruction(site), fused_(site.plan.fused_functions.at(site.index)) {}

 private:
  Result<Kernel> prepare() override {
    const std::size_t x = 1 - fused_.input;
    ByteTable::Entries operands[2];
    std::iota(operands[x].begin(), operands[x].end(), 0);
    unary_table({fused_.function, {&inputs_[x], 1}, {inputs_[fused_.input].type, 1}})
        .apply(operands[x].data(), operands[fused_.input].data(), operands[x].size());

    const OperandType types[] = {inputs_[0].type->with_dimensions({256}),
                                 inputs_[1].type->with_dimensions({256}),
                                 output_types_[0].with_dimensions({256})};
    const OperandView inputs[] = {{&types[0], std::as_bytes(std::span(operands[0])).data()},
                                  {&types[1], std::as_bytes(std::span(operands[1])).data()},
                                  inputs_[2]};
    ByteTable::Entries results;
    std::byte* const outputs[] = {reinterpret_cast<std::byte*>(results.data())};
    NNEMU_TRY_VALUE(kernel, make_kernel(OperationView{code_, inputs, {&types[2], 1}}));
    NNEMU_TRY(kernel({inputs, outputs, context_.scratch}));

    return map_kernel<std::uint8_t, std::uint8_t>(
        view(), [table = ByteTable(results)](auto... buffers) { table.apply(buffers...); }, x);
  }

  FusedFunction fused_;
};

// An operation whose result shapes depend on its data. The shape rule gives only upper bounds, so the kernel
// writes to the executor's memory and the results are checked afterwards.
class DataDependentInstruction final : public InferredInstruction {
 public:
  using InferredInstruction::InferredInstruction;

 private:
  Status execute(bool retyped) override {
    if (is_stale(retyped)) {
      NNEMU_TRY_VALUE(bounds, infer());
      NNEMU_TRY_VALUE(kernel, make_kernel(bounds));
      bounds_ = std::move(bounds);
      kernel_ = std::move(kernel);
    }
    shapes_.resize(bounds_.size());
    for (std::size_t i = 0; i < bounds_.size(); ++i) {
      shapes_[i] = bounds_[i].dimensions;
      publish(i, outputs_[i].value->buffer->reserve(bounds_[i].bytes()));
    }
    NNEMU_TRY(call(kernel_, shapes_));
    for (std::size_t i = 0; i < bounds_.size(); ++i)
      NNEMU_TRY(set_output_type(i, bounds_[i].with_dimensions(shapes_[i])));
    return check_outputs_fit();
  }

  Kernel kernel_;
  std::vector<OperandType> bounds_;
  std::vector<Dimensions> shapes_;
};

class AliasInstruction final : public InferredInstruction {
 public:
  using InferredInstruction::InferredInstruction;

 private:
  Status execute(bool retyped) override {
    if (is_stale(retyped)) NNEMU_TRY(infer_output_types());
    publish(0, inputs_[0].data);
    return {};
  }
};

// An operation on constants, which runs once. Its results become constants, which later kernels may pack.
class FoldedInstruction final : public InferredInstruction {
 public:
  using InferredInstruction::InferredInstruction;

 private:
  using Constants = Result<std::vector<std::shared_ptr<const Constant>>>;

  Status execute(bool retyped) override {
    if (!retyped) return {};
    NNEMU_TRY(infer_output_types());
    // The results are cached on the first input, so that all executors share one copy of converted weights.
    const auto compute = [this] { return computed(); };
    results_ = inputs_[0].constant && is_worth_sharing()
                   ? inputs_[0].constant->derived<Constants>(cache_key(), compute)
                   : std::make_shared<const Constants>(compute());
    NNEMU_TRY(*results_);
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      const Constant& result = *(**results_)[i];
      outputs_[i].value->view.constant = &result;
      publish(i, result.bytes().data());
    }
    return {};
  }

  Constants computed() {
    std::vector<std::shared_ptr<const Constant>> results;
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      const auto buffer = std::make_shared<Buffer>();
      const std::size_t bytes = outputs_[i].value->bytes;
      publish(i, buffer->reserve(bytes));
      results.push_back(Constant::view_of({output_data_[i], bytes}, buffer));
    }
    NNEMU_TRY_VALUE(kernel, make_kernel(output_types_));
    NNEMU_TRY(call(kernel));
    return results;
  }

  // The other inputs must be small enough to go into the cache key. Small results are not cached, because
  // they would only slow down the search for large ones.
  bool is_worth_sharing() const {
    constexpr std::size_t kMaxBytesInKey = 64;
    constexpr std::size_t kSmallestShared = 4096;
    return outputs_[0].value->bytes >= kSmallestShared &&
           std::all_of(sources_.begin() + 1, sources_.end(),
                       [](const Value* value) { return value->bytes <= kMaxBytesInKey; });
  }

  // Returns a cache key that holds everything the results depend on, apart from the bytes of the first input.
  std::string cache_key() const {
    const Numerics& numerics = context_.numerics();
    std::string text =
        fmt::format("folded {} {} {} {}", name_of(code_), numerics.stores_float16(operation()),
                    name_of(numerics.accumulation_in(operation())), name_of(numerics.rounding));
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      text += type_cache_key(*inputs_[i].type) + (inputs_[i].omitted ? "omitted" : "=");
      if (i > 0 && !inputs_[i].omitted) text.append(inputs_[i].as<char>(), bytes_of(i).size());
    }
    for (const OperandType& type : output_types_) text += type_cache_key(type);
    return text;
  }

  std::shared_ptr<const Constants> results_;
};

// The callback decides the shapes, so its results are checked against the model afterwards.
class CallbackInstruction final : public Instruction {
 public:
  using Instruction::Instruction;

 private:
  Status execute(bool /*retyped*/) override {
    NNEMU_TRY_VALUE(results, operation().callback->run(inputs_, context_.numerics()));
    NNEMU_ASSERT(results.size() == outputs_.size());
    for (std::size_t i = 0; i < results.size(); ++i) {
      OperandType& type = results[i].type;
      if (type.dimensions.empty()) type.dimensions = {1};
      NNEMU_ASSERT(type.code == output_types_[i].code && type.bytes() == results[i].bytes.size());
      NNEMU_TRY(set_output_type(i, type));
    }
    NNEMU_TRY(check_outputs_fit());
    place_outputs();
    for (std::size_t i = 0; i < results.size(); ++i) std::ranges::copy(results[i].bytes, output_data_[i]);
    return {};
  }
};

class UndefinedInstruction final : public Instruction {
 public:
  using Instruction::Instruction;

 private:
  Status execute(bool /*retyped*/) override {
    if (code_ == OperationCode::kCustom)
      return op_failed("it has no NNAPI form, so its values cannot be computed");
    return op_failed("only its vendor's driver can compute it, not the CPU");
  }
};

}  // namespace

std::unique_ptr<Instruction> make_operation_instruction(const Instruction::Site& site) {
  const Method method = site.plan.methods[site.index];
  const OperationCode code = site.model.operations[site.index].code;
  if (code == OperationCode::kCallback) return std::make_unique<CallbackInstruction>(site);
  const ops::Definition* definition = ops::find_definition(code);
  if (!definition) return std::make_unique<UndefinedInstruction>(site);
  if (definition->shapes_depend_on_data) return std::make_unique<DataDependentInstruction>(site);
  if (method == Method::kFold) return std::make_unique<FoldedInstruction>(site);
  if (method == Method::kAlias) return std::make_unique<AliasInstruction>(site);
  if (method == Method::kFusedTable) return std::make_unique<FusedTableInstruction>(site);
  if (const std::optional<std::size_t> group = site.plan.group_of[site.index];
      group && site.plan.fused_groups[*group].back() == site.index)
    return std::make_unique<GroupInstruction>(site, site.plan.fused_groups[*group]);
  return std::make_unique<KernelInstruction>(site);
}

}  // namespace nnemu::cpu
