#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "cpu_ref/math/numerics.h"
#include "emulator/models/graph/budget.h"
#include "emulator/models/graph/graph.h"
#include "emulator/models/lowering/target.h"
#include "emulator/models/lowering/value.h"
#include "runtime/graph/graph.h"

namespace nnemu::source {

using Omitted = nnemu::Graph::Omitted;

// Collects the operations of one model. It infers each result's shape, computes at once what depends only on
// constants, and in the end keeps only what the outputs need. A lowering can therefore fail part-way, and its
// unused operations are dropped.
//
// An operation that does not take its arguments' types throws Unsupported, and one whose shapes do not fit
// throws InvalidModel. NNAPI's operations are given each value in its carried_shape(), and internal ones in
// its own shape.
class Emitter {
 public:
  using Argument = std::variant<Value, std::int32_t, double, bool, Integers, Omitted, SharedModel>;
  using Arguments = std::vector<Argument>;

  // Says that a value is another one with its axes permuted.
  struct Transposition {
    Value source;
    Integers permutation;
  };

  // `numerics` applies to the operations that it computes at once.
  Emitter(Budget& budget, Target target, const cpu::Numerics& numerics = {});

  Budget& budget() { return budget_; }
  Target target() const { return target_; }
  const cpu::Numerics& numerics() const { return numerics_; }

  // A node that cannot be lowered is tried again with a weaker preference for NNAPI's operations; see
  // Preference below. This returns true if NNAPI's operations are wanted even where many of them are needed
  // to do the job of one internal operation.
  bool prefers_nnapi() const { return preference_ == Preference::kNnapi; }
  // Returns true if a single NNAPI operation on `x` should be tried. Those have the fastest kernels, and
  // match TFLite's 8-bit arithmetic bit for bit.
  bool suits_nnapi(const Value& x) const;
  // Moves to the next weaker preference and returns true. If there is none, it resets the preference to the
  // target's own and returns false.
  bool relax_preference();
  void reset_preference();

  // The operations that follow compute this node of the entry subgraph.
  void begin_node(NodeIndex node) { node_ = node; }
  // Names the operations that follow after an operator of the file, such as ("MEAN", "pool/Mean").
  void name_operations(std::string kind, std::string name);

  Value input(const OperandType& type, std::string name);
  // Makes an input whose shape is not known until run time. The dimensions of `estimate` are not declared.
  Value input_of_any_shape(const OperandType& estimate, std::string name);
  // Makes a constant in which every element is `stored`. No scale or zero point is applied to it.
  Value filled(const OperandType& type, double stored);

  // These emit one operation. A result that would be a scalar has the shape [1]. The result types need
  // dimensions only where those cannot be inferred.
  Values emit_many(OperationCode code, const Arguments& arguments, const std::vector<OperandType>& results);
  Value emit(OperationCode code, const Arguments& arguments, const OperandType& result);
  // The result has the element type of the first argument.
  Value emit(OperationCode code, const Arguments& arguments);
  // Computes an operation at once, and returns constants of whatever size it gives. Throws NeedsRunTimeValues
  // unless all its arguments are constants.
  Values evaluate(OperationCode code, const Arguments& arguments, const std::vector<OperandType>& results);
  // Emits an operation that calls back at run time. `results` gives the types, and says which shapes are
  // exact.
  Values emit_callback(std::shared_ptr<const Callback> callback, const Values& inputs, Values results);

  // Few of NNAPI's operations take booleans. These convert booleans to float32 ones and zeros, and numbers of
  // any type to booleans.
  Value to_numbers(const Value& flags);
  Value to_flags(const Value& numbers);

  // Value::as() changes a shape without emitting anything. This emits the reshape that is then needed, if
  // any, and gives the operand that name unless it has one.
  Value settle(const Value& value, std::string name = {});

  // Remembers a transposition that only changes the layout, so that a later one can cancel it.
  void note_layout_change(const Value& result, Transposition transposition);
  // Returns the remembered transposition whose result is `value`, or null if there is none.
  const Transposition* layout_change_behind(const Value& value) const;

  // Emits a custom operation, which stands for a node whose values cannot be computed. It is kept even if
  // nothing reads its results, because it may have other effects.
  Values emit_custom(const Values& inputs, const std::vector<OperandType>& results, std::string description);
  std::vector<std::string> custom_operators() const;
  std::size_t custom_count() const { return custom_steps_.size(); }
  // Forgets all but the first `count` custom operations, after an attempt at lowering has failed.
  void keep_custom(std::size_t count) { custom_steps_.resize(count); }

  bool has_inputs() const { return !inputs_.empty(); }
  // With `relaxed`, the model allows float32 to be computed as float16.
  SharedModel finish(const Values& outputs, bool relaxed = false);
  // Returns the node of each operation of the finished model, by Operation::number.
  const std::vector<NodeIndex>& node_of_operation() const { return node_of_operation_; }

 private:
  // From strongest to weakest: use NNAPI's operations wherever they can do the job, use them only for float32
  // and 8-bit tensors of rank 4 or less, or use internal operations.
  enum class Preference : std::uint8_t { kNnapi, kFastest, kInternal };

  // One emitted operation. It is unrelated to a step of an execution plan.
  struct Step {
    OperationCode code;
    std::vector<nnemu::Graph::Input> inputs;
    std::vector<OperandIndex> outputs;
    std::string name;
    NodeIndex node{};
    std::shared_ptr<const Callback> callback;
  };
  struct Fold {
    Step step;
    Values results;
  };
  struct CustomStep {
    std::size_t step;
    std::string description;
  };

  // Returns an operand that holds the value. It has the value's own shape if `in_own_shape` is true, and
  // otherwise its carried_shape().
  OperandIndex operand_of(const Value& value, bool in_own_shape);
  Value value_of(OperandIndex index) const;
  Value reshaped(const Value& value, const Dimensions& shape);
  // These describe an operation without adding it to the model, which record() does. The second also checks
  // the operation, and creates its outputs.
  Step plan(OperationCode code, const Arguments& arguments);
  Step plan(OperationCode code, const Arguments& arguments, const std::vector<OperandType>& results);
  Values record(Step step);
  bool reads_only_constants(const Step& step) const;
  SharedModel model_of(const Step& step);
  Values run(const SharedModel& model) const;
  // Computes a step whose inputs are all constants. Returns nothing if the budget does not allow it.
  std::optional<Values> fold(const Step& step);
  bool computes_the_same(const Step& a, const Step& b) const;
  OperandIndex copy_of(const Value& value);
  std::vector<const Step*> steps_needed_for(const std::vector<OperandIndex>& outputs) const;
  SharedModel build(const std::vector<OperandIndex>& inputs, const std::vector<const Step*>& steps,
                    const std::vector<OperandIndex>& outputs, bool relaxed = false) const;

  Budget& budget_;
  Target target_;
  cpu::Numerics numerics_;
  Preference preference_ = Preference::kFastest;
  IndexedVector<OperandIndex, Operand> operands_;
  std::vector<OperandIndex> inputs_;
  std::vector<Step> steps_;
  std::vector<CustomStep> custom_steps_;
  std::unordered_map<OperandIndex, Transposition> layout_changes_;
  std::vector<NodeIndex> node_of_operation_;
  NodeIndex node_{};
  std::string operator_kind_;
  std::string operator_name_;
  // It has the latest fold of each constant. Nodes that share weights then also share their transposed or
  // widened form, which would otherwise be stored and packed once for each node.
  std::unordered_map<const Constant*, Fold> folds_;
};

}  // namespace nnemu::source
