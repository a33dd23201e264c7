#pragma once

#include <cstddef>

namespace nnemu::source {

// docs/limits.md lists these limits.
inline constexpr std::size_t kMaxFileBytes = std::size_t{16} << 30;
inline constexpr std::size_t kMaxTensorBytes = std::size_t{2} << 30;
inline constexpr std::size_t kMaxRank = 16;
inline constexpr std::size_t kMaxListLength = 4096;
inline constexpr std::size_t kMaxNameBytes = 512;
inline constexpr std::size_t kMaxNesting = 16;
inline constexpr std::size_t kMaxUnrolledIterations = 4096;
inline constexpr std::size_t kMaxOperandUses = 1'000'000;

// Limits the time and memory that one pass over a model may take. A small file can ask for a great deal, by
// sharing one table between many operators, by nesting, or by giving a huge shape to a tensor of zeros. So
// all work is counted here before it is done.
class Budget {
 public:
  explicit Budget(std::size_t file_bytes);

  // Counts tensors and operands that are read or written. Throws TooLarge once there are too many.
  void use_operands(std::size_t count);
  // Returns true if a loop may go on unrolling, and still leave enough for the rest of the model.
  bool has_operands_to_spare() const { return operand_uses_ < kMaxOperandUses - kMaxOperandUses / 10; }
  // Counts the bytes of a new constant. Throws TooLarge once there are too many.
  void allocate(std::size_t bytes);
  // Counts the bytes if they fit, and otherwise returns false so that optional work can be left undone.
  bool try_allocate(std::size_t bytes);

 private:
  std::size_t byte_limit_;
  std::size_t bytes_ = 0;
  std::size_t operand_uses_ = 0;
};

}  // namespace nnemu::source
