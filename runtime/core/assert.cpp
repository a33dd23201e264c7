#include "runtime/core/assert.h"

#include <fmt/core.h>

namespace nnemu {

void assertion_failed(const char* condition, const char* file, int line) {
  throw InternalError(fmt::format("internal error at {}:{}: {} does not hold", file, line, condition));
}

}  // namespace nnemu
