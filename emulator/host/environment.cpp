#include "emulator/host/environment.h"

#include <cstdio>

#include "runtime/core/assert.h"

namespace nnemu {

void print_notice(std::string_view text) noexcept {
  std::fprintf(stderr, "nnemu: %.*s\n", static_cast<int>(text.size()), text.data());
}

void print_exception(const std::exception& error) noexcept {
  print_notice(error.what());
  if (dynamic_cast<const InternalError*>(&error) != nullptr)
    print_notice("this is a bug in nnemu; please report it");
}

}  // namespace nnemu
