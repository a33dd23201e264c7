#pragma once

#include "runtime/core/assert.h"
#include "runtime/model/operation_code.h"

namespace nnemu::cpu {

// Calls `function` with `code` as a template argument. `code` must be one of the listed codes.
template <OperationCode Code, OperationCode... Others, class Function>
auto with_code(OperationCode code, const Function& function) {
  if constexpr (sizeof...(Others) > 0) {
    if (code != Code) return with_code<Others...>(code, function);
  }
  NNEMU_ASSERT(code == Code);
  return function.template operator()<Code>();
}

}  // namespace nnemu::cpu
