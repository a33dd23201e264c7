#pragma once

#include <cstdint>
#include <limits>
#include <string_view>

namespace nnemu {

// A SplitMix64 generator for Boost.Random's distributions. Each device, fault and stream has its own
// generator, seeded with its name, so that adding one does not change the random numbers of the others.
class Random {
 public:
  using result_type = std::uint64_t;

  // Derives an independent sequence from the arguments, for example (seed, "dispatch", "npu").
  Random(std::uint64_t seed, std::string_view purpose, std::string_view name);

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }

  result_type operator()() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  // Returns true with the given probability.
  bool chance(double probability);

 private:
  std::uint64_t state_;
};

}  // namespace nnemu
