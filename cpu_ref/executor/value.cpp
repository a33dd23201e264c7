#include "cpu_ref/executor/value.h"

#include "runtime/operations/analysis.h"

namespace nnemu::cpu {

Status check_shape(const Model& model, OperandIndex operand, const Dimensions& actual,
                   const Dimensions& declared) {
  if (ops::is_as_declared(actual, declared)) return {};
  return op_failed("{} has shape {}, but {} was declared", describe(model, operand), to_string(actual),
                   to_string(declared));
}

}  // namespace nnemu::cpu
