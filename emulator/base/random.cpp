#include "emulator/base/random.h"

#include <boost/random/bernoulli_distribution.hpp>

namespace nnemu {

Random::Random(std::uint64_t seed, std::string_view purpose, std::string_view name) : state_(seed) {
  const auto absorb = [this](std::uint64_t bits) { state_ = (*this)() ^ bits; };
  for (const std::string_view text : {purpose, name}) {
    absorb(text.size());
    for (const char letter : text) absorb(static_cast<unsigned char>(letter));
  }
  absorb(0);
}

bool Random::chance(double probability) {
  return boost::random::bernoulli_distribution<>(probability)(*this);
}

}  // namespace nnemu
