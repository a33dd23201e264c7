#pragma once

#include <optional>
#include <string_view>

#include "emulator/base/input_error.h"

namespace nnemu::calibrate {

// Works out whether a table writes one half as 0.5 or as 0,5. Most numbers are unambiguous, but 1,234
// and 1.234 can only be read by looking at the table's other numbers.
class DecimalMark {
 public:
  // `separator` is the character between the table's cells.
  explicit DecimalMark(char separator) : separator_(separator) {}

  void learn_from(std::string_view cell);

  // Returns nothing if the cell is not a number. Throws InputError if it is ambiguous.
  std::optional<double> read(std::string_view cell, const SourceLocation& where) const;

 private:
  char separator_;
  bool saw_point_ = false;
  bool saw_comma_ = false;
};

}  // namespace nnemu::calibrate
