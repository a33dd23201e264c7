#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace nnemu::cpu {

// A lookup table for a function from one byte to another.
class ByteTable {
 public:
  using Entries = std::array<std::uint8_t, 256>;

  explicit ByteTable(const Entries& entries);

  // Tabulates a function whose argument has the type Byte.
  template <class Byte, class Function>
  static ByteTable of(Function function) {
    Entries entries;
    for (std::size_t i = 0; i < entries.size(); ++i)
      entries[i] = static_cast<std::uint8_t>(function(static_cast<Byte>(i)));
    return ByteTable(entries);
  }

  void apply(const std::uint8_t* from, std::uint8_t* to, std::size_t count) const;

 private:
  Entries entries_;
  // It holds each row of 16 entries XORed with the previous row in the same half of the table. The SIMD
  // lookup uses this form.
  Entries differences_;
};

}  // namespace nnemu::cpu
