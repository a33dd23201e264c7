#include "emulator/simulation/loop/too_long.h"

#include <fmt/core.h>

#include "emulator/base/text.h"

namespace nnemu {

void throw_too_long(std::string_view what, std::string_view name, const SourceLocation& where) {
  throw InputError(where.file.empty() ? SourceLocation{"the scenario"} : where,
                   fmt::format("{} {} would last more than 18 years", what, in_quotes(name)),
                   "Check the units of its durations and rates.");
}

}  // namespace nnemu
