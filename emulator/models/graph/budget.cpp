#include "emulator/models/graph/budget.h"

#include "emulator/models/graph/errors.h"

namespace nnemu::source {
namespace {

// Any model may unpack this many bytes, and kBytesPerFileByte more for each byte of its file.
constexpr std::size_t kFreeBytes = std::size_t{256} << 20;
// Float16 weights of which nine in ten are pruned grow 30 times when they become dense float32.
constexpr std::size_t kBytesPerFileByte = 64;

}  // namespace

Budget::Budget(std::size_t file_bytes) : byte_limit_(kFreeBytes + kBytesPerFileByte * file_bytes) {}

void Budget::use_operands(std::size_t count) {
  operand_uses_ += count;
  if (operand_uses_ <= kMaxOperandUses) return;
  too_large("its operations read or write tensors more than {} times", kMaxOperandUses);
}

void Budget::allocate(std::size_t bytes) {
  if (try_allocate(bytes)) return;
  too_large("its constants and states unpack to more than {} MiB, the limit for a file of this size",
            byte_limit_ >> 20);
}

bool Budget::try_allocate(std::size_t bytes) {
  if (bytes > byte_limit_ - bytes_) return false;
  bytes_ += bytes;
  return true;
}

}  // namespace nnemu::source
