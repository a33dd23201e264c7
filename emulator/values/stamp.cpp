#include "emulator/values/stamp.h"

#include <farmhash.h>

#include <algorithm>

namespace nnemu {

Stamp stamp_of(std::span<const std::byte> bytes) {
  const std::uint64_t hash = util::Fingerprint64(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return static_cast<Stamp>(std::max<std::uint64_t>(hash, 1));
}

}  // namespace nnemu
