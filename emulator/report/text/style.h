#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

// Colours and number formats for text in a terminal.
namespace nnemu {

enum class Tone { kPlain, kHeading, kFaint, kGood, kWarning, kBad };

struct TextStyle {
  bool color = false;
  std::size_t width = 100;

  // The text must already have been made printable.
  std::string paint(Tone tone, std::string_view text) const;
};

std::string with_commas(std::uint64_t count);                      // For example, "1,000".
std::string count_of(std::uint64_t count, std::string_view noun);  // For example, "1 step" or "2 steps".
std::string percent(double share);                                 // For example, "4.2%".

std::string energy_text(double joules);  // For example, "572 mJ".

}  // namespace nnemu
