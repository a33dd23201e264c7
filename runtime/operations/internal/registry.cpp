#include "runtime/operations/definition.h"

namespace nnemu::ops {

const Definitions& internal_definitions() {
  static const Definitions kDefinitions;
  return kDefinitions;
}

}  // namespace nnemu::ops
