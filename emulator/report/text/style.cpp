#include "emulator/report/text/style.h"

#include "runtime/core/format.h"

namespace nnemu {

std::string TextStyle::paint(Tone tone, std::string_view text) const {
  if (!color || tone == Tone::kPlain || text.empty()) return std::string(text);
  // These are the ANSI codes for plain, bold, faint, green, yellow and red, in the order of Tone.
  static constexpr int kCodes[] = {0, 1, 2, 32, 33, 31};
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes[static_cast<int>(tone)], text);
}

std::string with_commas(std::uint64_t count) {
  return count < 1000 ? std::to_string(count)
                      : fmt::format("{},{:03}", with_commas(count / 1000), count % 1000);
}

std::string count_of(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string percent(double share) {
  if (share > 0 && share < 0.0005) return "<0.1%";
  return fmt::format("{:.{}f}%", 100 * share, share > 0 && share < 0.0995 ? 1 : 0);
}

std::string energy_text(double joules) {
  for (const char* unit : {"J", "mJ", "uJ"}) {
    if (joules >= 0.9995)
      return fmt::format("{:.{}f} {}", joules, joules < 9.995 ? 2 : joules < 99.95 ? 1 : 0, unit);
    joules *= 1000;
  }
  return fmt::format("{:.0f} nJ", joules);
}

}  // namespace nnemu
