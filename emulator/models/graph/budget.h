#pragma once

#include <cstddef>

namespace nnemu::source {

// docs/limits.md lists these.
inline constexpr std::size_t kMaxFileBytes = std::size_t{16} << 30;
inline constexpr std::size_t kMaxTensorBytes = std::size_t{2} << 30;
inline constexpr std::size_t kMaxRank = 16;
inline constexpr std::size_t kMaxListLength = 4096;
inline constexpr std::size_t kMaxNameBytes = 512;
inline constexpr std::size_t kMaxNesting = 16;
inline constexpr std::size_t kMaxUnrolledRounds = 4096;
inline constexpr std::size_t kMaxOperandUses = 1'000'000;

// What one import may still spend. A small file can ask for a great deal, by sharing one table between many
// operators, by nesting, or by giving a huge shape to a tensor of zeros. So all work is charged here first.
class Budget {
 public:
  explicit Budget(std::size_t file_bytes);

  // For tensors and operands that are read or written. Throws TooLarge once there are too many.
  void use_operands(std::size_t count);
  // Whether a loop may go on unrolling, and still leave enough for the rest of the model.
  bool has_operands_to_spare() const { return operand_uses_ < kMaxOperandUses - kMaxOperandUses / 10; }
  // For constants made while importing. Throws TooLarge once they take too much.
  void allocate(std::size_t bytes);
  // For optional work, which is left undone if this gives false.
  bool try_allocate(std::size_t bytes);

 private:
  std::size_t byte_limit_;
  std::size_t bytes_ = 0;
  std::size_t operand_uses_ = 0;
};

}  // namespace nnemu::source
