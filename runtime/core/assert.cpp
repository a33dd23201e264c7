#include "runtime/core/assert.h"

#include "runtime/core/format.h"

namespace nnemu {

void assertion_failed(const char* condition, const char* file, int line) {
  throw InternalError(fmt::format("internal error at {}:{}: {} does not hold", file, line, condition));
}

}  // namespace nnemu
