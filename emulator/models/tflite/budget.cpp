#include "emulator/models/tflite/budget.h"

#include <fmt/core.h>

namespace nnemu::tflite {
namespace {

constexpr std::size_t kFreeBytes = std::size_t{256} << 20;
// Float16 weights with nine in ten pruned away grow 30-fold on their way to dense float32.
constexpr std::size_t kBytesPerFileByte = 64;

}  // namespace

Budget::Budget(SourceLocation file, std::size_t file_bytes)
    : file_(std::move(file)), byte_limit_(kFreeBytes + kBytesPerFileByte * file_bytes) {}

void Budget::use_operands(std::size_t count) {
  operand_uses_ += count;
  if (operand_uses_ <= kMaxOperandUses) return;
  throw InputError(
      file_,
      fmt::format("the model is too large: its operations read or write tensors more than {} times",
                  kMaxOperandUses),
      "Split the model, or shorten its sequences and loops.");
}

void Budget::allocate(std::size_t bytes) {
  if (try_allocate(bytes)) return;
  throw InputError(
      file_,
      fmt::format(
          "the model's constants and states unpack to more than {} MiB, the limit for a file of this size",
          byte_limit_ >> 20),
      "The file is probably damaged; convert or download it again.");
}

bool Budget::try_allocate(std::size_t bytes) {
  if (bytes > byte_limit_ - bytes_) return false;
  bytes_ += bytes;
  return true;
}

}  // namespace nnemu::tflite
