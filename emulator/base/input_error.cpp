#include "emulator/base/input_error.h"

#include "emulator/base/text.h"
#include "runtime/core/format.h"

namespace nnemu {

InputError::InputError(SourceLocation where, std::string problem, std::string remedy)
    : std::runtime_error(fmt::format("{}{}: {}\n  {}", printable(where.file),
                                     where.line > 0 ? fmt::format(":{}", where.line) : "", problem, remedy)),
      where_(std::move(where)),
      problem_(std::move(problem)),
      remedy_(std::move(remedy)) {}

}  // namespace nnemu
