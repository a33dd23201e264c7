#include "emulator/frameworks/tflite/nnapi_delegate/nnapi_model.h"

#include <algorithm>
#include <cstring>

#include "runtime/core/assert.h"

namespace nnemu::frameworks {
namespace {

template <class T>
std::int32_t read_as_int32(std::span<const std::byte> bytes) {
  T value{};
  NNEMU_ASSERT(bytes.size() == sizeof value);
  std::memcpy(&value, bytes.data(), sizeof value);
  return static_cast<std::int32_t>(value);
}

std::int32_t read_scalar(ElementType type, std::span<const std::byte> bytes) {
  switch (type) {
    case ElementType::kUint8:
      return read_as_int32<std::uint8_t>(bytes);
    case ElementType::kInt8:
      return read_as_int32<std::int8_t>(bytes);
    case ElementType::kInt64:
      return read_as_int32<std::int64_t>(bytes);
    default:
      return read_as_int32<std::int32_t>(bytes);
  }
}

// Flipping the top bit adds 128 to an int8, and takes 128 from a uint8.
void copy_bytes(std::span<const std::byte> from, std::span<std::byte> to, bool flips_top_bit) {
  NNEMU_ASSERT(from.size() == to.size());
  if (flips_top_bit) {
    std::ranges::transform(from, to.begin(), [](std::byte byte) { return byte ^ std::byte{0x80}; });
  } else {
    std::copy_n(from.data(), from.size(), to.data());
  }
}

}  // namespace

void NnapiPort::copy_in(std::span<const std::byte> tensor_bytes, std::span<std::byte> operand_bytes) const {
  if (is_int32_scalar) {
    const std::int32_t value = read_scalar(type, tensor_bytes) + (adds_128 ? 128 : 0);
    copy_bytes(std::as_bytes(std::span(&value, 1)), operand_bytes, /*flips_top_bit=*/false);
  } else {
    copy_bytes(tensor_bytes, operand_bytes, adds_128);
  }
}

void NnapiPort::copy_out(std::span<const std::byte> operand_bytes, std::span<std::byte> tensor_bytes) const {
  copy_bytes(operand_bytes, tensor_bytes, adds_128);
}

}  // namespace nnemu::frameworks
