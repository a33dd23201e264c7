#include "runtime/operations/signature.h"

namespace nnemu::ops {

std::vector<Slot> join(std::initializer_list<std::vector<Slot>> runs) {
  std::vector<Slot> slots;
  for (const std::vector<Slot>& run : runs) slots.insert(slots.end(), run.begin(), run.end());
  return slots;
}

}  // namespace nnemu::ops
