#include "cpu_ref/families.h"

namespace nnemu::cpu {

void add_internal(KernelMakers& /*all*/) {}

}  // namespace nnemu::cpu
