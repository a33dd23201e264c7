#pragma once

#include <string>
#include <variant>
#include <vector>

#include "emulator/models/graph/budget.h"
#include "emulator/models/lowering/target.h"
#include "emulator/models/lowering/value.h"
#include "runtime/graph/graph.h"

namespace nnemu::source {

// Collects the NNAPI operations of one model. It infers each result's shape, computes at once what depends
// only on constants, and in the end keeps only what the outputs need. So a lowering may give up half-way.
//
// An operation that NNAPI would refuse throws Unsupported, and one whose shapes do not fit throws
// InvalidModel.
class Emitter {
 public:
  using Argument =
      std::variant<Value, std::int32_t, double, bool, Integers, nnemu::Graph::Omitted, SharedModel>;
  using Arguments = std::vector<Argument>;

  Emitter(Budget& budget, Target target) : budget_(budget), target_(target) {}

  // True while NNAPI's own operations are wanted even where an internal one would be faster or more exact.
  bool prefers_nnapi() const { return target_ == Target::kNnapi; }

  Budget& budget() { return budget_; }

  // Names the operations that follow after an operator of the file, such as ("MEAN", "pool/Mean").
  void begin_operator(std::string kind, std::string name);

  Value input(const OperandType& type, std::string name);
  // A constant with one stored number throughout.
  Value filled(const OperandType& type, double stored);

  // Results have NNAPI's shapes, so never a scalar's. State dimensions only where they cannot be inferred.
  Values emit_many(OperationCode code, const Arguments& arguments, const std::vector<OperandType>& results);
  Value emit(OperationCode code, const Arguments& arguments, const OperandType& result);
  // The result has the element type of the first argument.
  Value emit(OperationCode code, const Arguments& arguments);

  // Few operations take booleans. These turn them into float32 ones and zeros, and any numbers back.
  Value to_numbers(const Value& flags);
  Value to_flags(const Value& numbers);

  // Emits the RESHAPE that Value::as has put off, if any, and names the operand unless it has a name.
  Value settle(const Value& value, std::string name = {});

  // Foreign operations are kept even if nothing reads their results, because they may have other effects.
  Values emit_foreign(const Values& inputs, const std::vector<OperandType>& results, std::string description);
  std::vector<std::string> custom_operators() const;
  std::size_t foreign_count() const { return foreign_.size(); }
  // Forgets all but the first `count`, after an attempt that came to nothing.
  void keep_foreign(std::size_t count) { foreign_.resize(count); }

  SharedModel finish(const Values& outputs);

 private:
  struct Step {
    OperationCode code;
    std::vector<nnemu::Graph::Input> inputs;
    std::vector<OperandIndex> outputs;
    std::string name;
  };
  struct Foreign {
    std::size_t step;
    std::string description;
  };

  OperandIndex operand_of(const Value& value);
  Value value_of(OperandIndex index) const;
  Step plan(OperationCode code, const Arguments& arguments, const std::vector<OperandType>& results);
  Values record(Step step);
  bool reads_only_constants(const Step& step) const;
  // Nothing if the budget cannot bear it.
  std::optional<Values> fold(const Step& step);
  OperandIndex copy_of(const Value& value);
  std::vector<const Step*> steps_needed_for(const std::vector<OperandIndex>& outputs) const;
  SharedModel build(const std::vector<OperandIndex>& inputs, const std::vector<const Step*>& steps,
                    const std::vector<OperandIndex>& outputs) const;

  Budget& budget_;
  Target target_;
  IndexedVector<OperandIndex, Operand> operands_;
  std::vector<OperandIndex> inputs_;
  std::vector<Step> steps_;
  std::vector<Foreign> foreign_;
  std::string operator_kind_;
  std::string operator_name_;
};

}  // namespace nnemu::source
