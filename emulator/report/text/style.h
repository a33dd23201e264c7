#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

// The pieces that text for a terminal is made of.
namespace nnemu {

enum class Tone { kPlain, kHeading, kFaint, kGood, kWarning, kBad };

struct TextStyle {
  bool color = false;
  std::size_t width = 100;

  // The text must be printable already.
  std::string paint(Tone tone, std::string_view text) const;
};

std::string with_commas(std::uint64_t count);                      // "1,000"
std::string count_of(std::uint64_t count, std::string_view noun);  // "1 step", "2 steps"
std::string percent(double share);                                 // "4.2%"

std::string energy_text(double joules);  // "572 mJ"

}  // namespace nnemu
