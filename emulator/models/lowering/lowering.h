#pragma once

#include <optional>
#include <vector>

#include "emulator/models/lowering/arithmetic.h"
#include "emulator/models/lowering/conversion.h"
#include "emulator/models/lowering/emitter.h"
#include "emulator/models/lowering/inference.h"
#include "emulator/models/lowering/movement.h"

namespace nnemu::source {

class Scope;

// Holds what an operator's `lower` reads and fills in. `lower` reads the inputs, emits operations and sets
// every output. It may throw any of the errors of errors.h at any point, and what it emitted is then dropped.
class Lowering : public NodeView {
 public:
  Lowering(const Inference& inferred, Scope& scope)
      : NodeView(inferred), inferred_(inferred), scope_(scope) {}

  Scope& scope() const { return scope_; }

  // These throw Unsupported for a type on which nnemu cannot compute, and for weights that are missing.
  Value input(std::size_t at) const;
  Values inputs(std::size_t first = 0) const;
  // Returns nothing if the argument is omitted or empty.
  std::optional<Value> optional_input(std::size_t at) const;

  // Reads and writes an argument that the operator updates in place. The operator gives the type and shape,
  // because files often store stale ones for it.
  Value state(std::size_t at, const OperandType& type) const;
  void set_state(std::size_t at, const Value& value) const;

  // Returns the element type of an output, without dimensions.
  OperandType output_type(std::size_t at = 0) const;
  // Returns the shape that `infer` gave.
  const Dimensions& output_shape(std::size_t at = 0) const;

  // The remaining functions set output `at`, give it the shape that `infer` gave, and do nothing if the node
  // omits it. set() is for a computed result, which is converted or requantised to the output's type.
  void set(const Value& result, std::size_t at = 0) const;
  // Sets a result that is made of copied elements. It keeps its stored numbers, whatever the output's scale.
  void set_copied(const Value& result, std::size_t at = 0) const;
  void set_all_copied(const Values& results) const;
  // Sets a result and leaves its type as it is.
  void set_unconverted(const Value& result, std::size_t at = 0) const;

 private:
  const Inference& inferred_;
  Scope& scope_;
};

}  // namespace nnemu::source
