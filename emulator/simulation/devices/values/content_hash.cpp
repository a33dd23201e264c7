#include "emulator/simulation/devices/values/content_hash.h"

#include <farmhash.h>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace nnemu {

ContentHash hash_of(std::span<const std::byte> bytes) {
  const std::uint64_t hash = util::Fingerprint64(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return static_cast<ContentHash>(std::max<std::uint64_t>(hash, 1));
}

ContentHash hash_of(const cpu::Numerics& numerics) {
  std::vector<int> settings{static_cast<int>(numerics.storage), static_cast<int>(numerics.accumulation),
                            static_cast<int>(numerics.rounding)};
  if (numerics.storage != cpu::Precision::kFloat32 || numerics.accumulation != cpu::Precision::kFloat32) {
    for (const OperationCode code : numerics.keep_float32) settings.push_back(static_cast<int>(code));
    for (const std::string& name : numerics.keep_float32_operators) {
      settings.push_back(-1);
      settings.insert(settings.end(), name.begin(), name.end());
    }
  }
  return hash_of(std::as_bytes(std::span(settings)));
}

}  // namespace nnemu
