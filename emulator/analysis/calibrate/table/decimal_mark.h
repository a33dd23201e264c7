#pragma once

#include <optional>
#include <string_view>

#include "emulator/base/input_error.h"

namespace nnemu::calibrate {

// Whether a table writes a half as 0.5 or 0,5. Most numbers show that themselves, but 1,234 and 1.234 can be
// read only by what the others show.
class DecimalMark {
 public:
  explicit DecimalMark(char separator) : separator_(separator) {}

  void learn_from(std::string_view cell);

  // Nothing if it is no number. Throws InputError if it could be two.
  std::optional<double> read(std::string_view cell, const SourceLocation& where) const;

 private:
  char separator_;
  bool saw_point_ = false;
  bool saw_comma_ = false;
};

}  // namespace nnemu::calibrate
